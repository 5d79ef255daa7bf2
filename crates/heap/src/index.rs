use hprof::Header;
use serde::{Deserialize, Serialize};

use crate::addresses::AddressMap;
use crate::anchors::Anchors;
use crate::dominators::Dominators;
use crate::graph::Graph;
use crate::roots::Roots;
use crate::store::stored;
use crate::{Classes, Layout, Paths, Totals};

/// All that is worked out from a dump once, and cached.
#[derive(Serialize, Deserialize)]
pub(crate) struct Index {
    pub header: Header,
    pub dumps_in_file: usize,
    pub layout: Layout,
    pub warnings: Vec<String>,
    pub classes: Classes,
    pub roots: Roots,
    pub totals: Totals,
    pub addresses: AddressMap,
    #[serde(skip)]
    pub anchors: Anchors,
    pub graph: Graph,
    #[serde(skip)]
    pub paths: Paths,
    #[serde(skip)]
    pub dominators: Dominators,
}
stored!(Index: addresses, anchors, graph, paths, dominators);
