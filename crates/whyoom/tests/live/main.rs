//! The live commands against real JVMs and a loopback server. `WHYOOM_TEST_JAVA` names another `java` to examine.
#![cfg(target_os = "linux")]

mod capture;
mod download;
mod repeat;
mod run;
mod support;
mod watch;
