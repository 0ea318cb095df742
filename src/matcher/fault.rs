//! What is wrong with a rule, and where it was written.

/// One step from the top of a YAML document to a value in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// Its position among the documents that were compiled together.
    pub document: usize,
    pub path: Vec<Step>,
    pub cause: String,
}

/// A place is a fault that has no cause yet.
impl Fault {
    pub fn in_document(document: usize) -> Self {
        Self { document, ..Self::default() }
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    pub fn because(&self, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), ..self.clone() }
    }

    fn then(&self, step: Step) -> Self {
        let mut place = self.clone();
        place.path.push(step);
        place
    }
}
