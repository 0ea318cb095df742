//! Reads a container's identity from the path that the kubelet gave its log.

use std::path::Path;

use crate::tail::Sources;
use crate::tail::rotation::Name;

const CONTAINER_ID_LENGTH: usize = 64;
/// A static pod's; others have dashes too.
const SHORTEST_UID: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Container {
    namespace: String,
    pub pod: String,
    pub name: String,
}

impl Container {
    fn new(namespace: &str, pod: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), pod: pod.to_owned(), name: name.to_owned() }
    }

    /// `<namespace>_<pod>_<uid>/<container>/<restart count>.log`, as in /var/log/pods.
    pub fn in_tree(path: &Path) -> Option<Self> {
        let mut names = path.iter().rev().map(|name| name.to_str());
        let (file, container, pod) = (names.next()??, names.next()??, names.next()??);
        let live = Name::parse(file.strip_suffix(".tmp").unwrap_or(file)).live;
        live.strip_suffix(".log")?.parse::<u64>().ok()?;
        let [namespace, pod, _uid] = three_parts(pod)?;
        Some(Self::new(namespace, pod, container))
    }

    /// `<pod>_<namespace>_<container>-<id>.log`, as in /var/log/containers.
    pub fn in_link_name(path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".log")?;
        let (names, id) = stem.rsplit_once('-')?;
        let [pod, namespace, container] = three_parts(names)?;
        (id.len() == CONTAINER_ID_LENGTH).then(|| Self::new(namespace, pod, container))
    }

    /// Whether the daemon would follow it.
    pub fn is_among(&self, sources: &Sources) -> bool {
        let pod = format!("{}_{}", self.namespace, self.pod);
        sources.includes(&sources.pod_logs.join(pod).join(&self.name))
    }

    /// A static pod's name ends in its node's.
    pub fn node(&self) -> &str {
        let after = self.pod.split_once(&format!("{}-", self.name));
        after.map_or(&self.pod, |(_, node)| node)
    }
}

/// Whether `folder` is that of a pod, or of its container, in a namespace with no source.
pub fn is_tenant_folder(folder: &Path, sources: &Sources) -> bool {
    let names = folder.iter().rev().take(2);
    let mut pods = names.filter_map(|name| three_parts(name.to_str()?));
    pods.find(|[.., uid]| uid.len() >= SHORTEST_UID).is_some_and(|[namespace, ..]| {
        let mut followed = sources.pods.iter().flat_map(|pods| &pods.namespaces);
        followed.all(|it| it != namespace)
    })
}

fn three_parts(name: &str) -> Option<[&str; 3]> {
    name.split('_').collect::<Vec<_>>().try_into().ok()
}
