//! From a heap to findings. Internal to whyoom.
