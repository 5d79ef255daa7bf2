//! The flags of every command that reads a heap dump, and opening one.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, bail};
use finding::Bytes;
use heap::Heap;
use source::Input;

use crate::term::Progress;

/// Below this the program's own code and tables would pass the limit.
const LEAST_MEMORY: Bytes = Bytes(64 << 20);

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Model {
    /// The JVM's own sizes; soft and weak references do not retain
    #[default]
    Jvm,
    /// Eclipse MAT's numbers, to the byte
    Mat,
}

// A doc comment would replace the command's help.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Heap dumps")]
pub struct Indexing {
    /// Whose rules give sizes and references
    #[arg(long, value_enum, default_value_t)]
    model: Model,
    /// Which dump to read when a file holds several [default: 1]
    #[arg(long, value_name = "N")]
    dump: Option<NonZeroUsize>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Stay under this much memory, such as 2g, by using temporary files [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Bytes>,
    /// Neither read nor write the index cache
    #[arg(long)]
    no_cache: bool,
}

impl Indexing {
    /// Applies the limits on cores and memory to the process.
    pub fn options(&self, progress: &Progress) -> Result<heap::Options> {
        if let Some(threads) = self.threads {
            // It fails only if the pool exists, which an earlier call has then sized.
            drop(rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(1024)).build_global());
        }
        match self.memory {
            Some(limit) if limit < LEAST_MEMORY => bail!("--memory {limit} is too little; the least is {LEAST_MEMORY}"),
            Some(limit) => heap::memory::limit(limit.0),
            None => {}
        }
        Ok(heap::Options {
            model: match self.model {
                Model::Jvm => heap::Model::Jvm,
                Model::Mat => heap::Model::Mat,
            },
            dump: self.dump.map_or(0, |number| number.get() - 1),
            cache: !self.no_cache,
            progress: heap::Progress::new(progress.callback()),
        })
    }

    /// Indexes the dump in a file, with a progress bar.
    pub fn open(&self, path: &Path) -> Result<Heap> {
        let progress = Progress::start();
        let (input, options) = self.find(path, &progress)?;
        Heap::open(&input, &options).with_context(|| format!("cannot read {}", input.name()))
    }

    /// The dump in a file or an archive, and how to read it.
    pub fn find(&self, path: &Path, progress: &Progress) -> Result<(Input, heap::Options)> {
        self.choose(path, &source::open(path)?, progress)
    }

    /// Like [`Self::find`], for a file that is already open.
    pub fn choose(&self, path: &Path, inputs: &[Input], progress: &Progress) -> Result<(Input, heap::Options)> {
        let mut options = self.options(progress)?;
        let is_dump = |input: &&Input| heap::is_hprof(input.head()) && source::describe(input.head()).is_none();
        let dumps: Vec<&Input> = inputs.iter().filter(is_dump).collect();
        match (dumps.as_slice(), inputs) {
            ([only], _) => Ok(((*only).clone(), options)),
            ([], [only]) => match source::describe(only.head()) {
                Some(foreign) => bail!("{} is {foreign}", only.name()),
                None => bail!("{} is not a heap dump: it does not start with \"JAVA PROFILE\"", only.name()),
            },
            ([], _) => bail!("{} holds no heap dump", path.display()),
            (several, _) => match self.dump.and_then(|_| several.get(std::mem::take(&mut options.dump))) {
                Some(chosen) => Ok(((*chosen).clone(), options)),
                None => {
                    let list: String = (1..).zip(several).map(|(n, dump)| format!("\n{n}. {}", dump.name())).collect();
                    bail!("{} holds {} heap dumps; choose one with --dump N:{list}", path.display(), several.len())
                }
            },
        }
    }
}
