//! Which types to generate, and how each is held: its storage, its lifetime and where recursion is broken.

use std::collections::{HashMap, HashSet};

use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use prost_reflect::{EnumDescriptor, FieldDescriptor, Kind as Type, MessageDescriptor};

use crate::{
    Builder, Schema, Storage,
    error::{Result, bail},
    schema::is_named,
    source::place,
};

#[derive(Default)]
pub struct Plan {
    /// Those of the input files, then the imported ones that they use.
    pub messages: Vec<MessageDescriptor>,
    pub enums: Vec<EnumDescriptor>,
    /// By the field's full name, as is `indirect`.
    storage: HashMap<String, Storage>,
    /// Fields through which a message would contain itself.
    indirect: HashSet<String>,
    /// Messages with a lifetime, by full name.
    borrowing: HashSet<String>,
    /// Messages that cannot be `Copy`.
    owning: HashSet<String>,
}

/// The fields that are generated: all but groups.
pub fn fields(message: &MessageDescriptor) -> impl Iterator<Item = FieldDescriptor> {
    // `fields()` goes by number, and the schema's order reads better.
    let declared = message.descriptor_proto().field.iter();
    declared.filter_map(|field| message.get_field(field.number() as u32)).filter(|field| !field.is_group())
}

/// The type of a field's values: for a map, not of its entries.
pub fn value_type(field: &FieldDescriptor) -> Type {
    match field.kind() {
        Type::Message(entry) if field.is_map() => entry.map_entry_value_field().kind(),
        other => other,
    }
}

impl Plan {
    pub fn new(schema: &mut Schema, settings: &Builder) -> Result<Self> {
        let mut plan = Self::default();
        plan.collect_types(schema);
        plan.warn_of_skipped_fields(schema);
        plan.choose_storage(settings)?;
        plan.break_recursion(schema)?;
        plan.borrowing = plan.spread(|field| plan.holds(field) == Some(Storage::Borrowed), |_| true);
        plan.owning = plan.spread(
            |field| plan.holds(field).is_some_and(|storage| storage != Storage::Borrowed),
            |field| plan.holds(field).is_none(),
        );
        Ok(plan)
    }

    pub fn storage(&self, field: &FieldDescriptor) -> Storage {
        self.storage[field.full_name()]
    }

    pub fn is_indirect(&self, field: &FieldDescriptor) -> bool {
        self.indirect.contains(field.full_name())
    }

    pub fn has_lifetime(&self, message: &MessageDescriptor) -> bool {
        self.borrowing.contains(message.full_name())
    }

    pub fn is_copy(&self, message: &MessageDescriptor) -> bool {
        !self.owning.contains(message.full_name())
    }

    pub fn field_has_lifetime(&self, field: &FieldDescriptor) -> bool {
        self.holds(field) == Some(Storage::Borrowed)
            || value_type(field).as_message().is_some_and(|it| self.has_lifetime(it))
    }

    pub fn field_is_copy(&self, field: &FieldDescriptor) -> bool {
        match self.holds(field) {
            Some(storage) => storage == Storage::Borrowed,
            None => field.kind().as_message().is_none_or(|message| self.is_copy(message)),
        }
    }

    /// The storage of a field's container, if it has one.
    fn holds(&self, field: &FieldDescriptor) -> Option<Storage> {
        let is_text = matches!(field.kind(), Type::String | Type::Bytes);
        (is_text || field.is_list() || field.is_map() || self.is_indirect(field)).then(|| self.storage(field))
    }

    fn collect_types(&mut self, schema: &Schema) {
        self.messages = schema.messages.iter().map(|message| message.descriptor.clone()).collect();
        self.enums = schema.sources.inputs.iter().flat_map(|(file, _)| file.enums()).collect();
        self.enums.extend(self.messages.iter().flat_map(|message| message.child_enums()));
        let names = self.messages.iter().map(|it| it.full_name()).chain(self.enums.iter().map(|it| it.full_name()));
        let mut seen: HashSet<_> = names.map(String::from).collect();
        let mut next = 0;
        while let Some(message) = self.messages.get(next).cloned() {
            for field in fields(&message) {
                match value_type(&field) {
                    Type::Message(used) if seen.insert(used.full_name().into()) => self.messages.push(used),
                    Type::Enum(used) if seen.insert(used.full_name().into()) => self.enums.push(used),
                    _ => {}
                }
            }
            next += 1;
        }
    }

    fn warn_of_skipped_fields(&self, schema: &mut Schema) {
        for message in &self.messages {
            let groups = message.fields().filter(|field| field.is_group());
            let groups = groups.map(|it| format!("{}: the group `{}`", place!(schema.sources, it), it.full_name()));
            let extensions = message.extensions();
            let extensions =
                extensions.map(|it| format!("{}: the extension `{}`", place!(schema.sources, it), it.full_name()));
            for what in groups.chain(extensions).collect::<Vec<_>>() {
                schema.warn(format!("{what} gets no field, and is skipped when decoding"));
            }
        }
    }

    fn choose_storage(&mut self, settings: &Builder) -> Result<()> {
        let rules = &settings.storage_for;
        let mut used = vec![false; rules.len()];
        for field in self.messages.iter().flat_map(fields) {
            let name = field.full_name();
            let mut storage = settings.storage;
            // From the outermost package in to the field itself.
            for scope in name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name]) {
                for (index, (_, chosen)) in rules.iter().enumerate().filter(|(_, (rule, _))| is_named(scope, rule)) {
                    (storage, used[index]) = (*chosen, true);
                }
            }
            self.storage.insert(name.into(), storage);
        }
        if let Some(((name, _), _)) = rules.iter().zip(used).find(|(_, used)| !used) {
            bail!("storage is set for `{name}`, which is not a field, nor a message or package with fields");
        }
        Ok(())
    }

    /// Finds the fields on a cycle of types that hold one another inline.
    fn break_recursion(&mut self, schema: &Schema) -> Result<()> {
        let is_heapless = |field: &FieldDescriptor| matches!(self.storage(field), Storage::Heapless { .. });
        let is_inline = |field: &FieldDescriptor| !(field.is_list() || field.is_map()) || is_heapless(field);
        if let Some(field) = self.on_cycles(is_heapless).first() {
            bail!(
                "{}: `{}` makes its message contain itself, which heapless storage cannot hold: make that field borrowed or owned",
                place!(schema.sources, field),
                field.full_name()
            );
        }
        let indirect = self.on_cycles(is_inline).into_iter().filter(|field| !is_heapless(field));
        self.indirect = indirect.map(|field| field.full_name().into()).collect();
        Ok(())
    }

    /// The fields that lie on a cycle made only of fields that `follow` accepts.
    fn on_cycles(&self, follow: impl Fn(&FieldDescriptor) -> bool) -> Vec<FieldDescriptor> {
        let graph = self.graph(follow);
        let mut components = vec![0; graph.node_count()];
        for (component, nodes) in kosaraju_scc(&graph).iter().enumerate() {
            nodes.iter().for_each(|node| components[node.index()] = component);
        }
        let edges = graph.raw_edges().iter();
        let cyclic = edges.filter(|edge| components[edge.source().index()] == components[edge.target().index()]);
        cyclic.map(|edge| edge.weight.clone()).collect()
    }

    /// The messages that have a field that `start` accepts, or reach one through fields that `follow` accepts.
    fn spread(
        &self,
        start: impl Fn(&FieldDescriptor) -> bool,
        follow: impl Fn(&FieldDescriptor) -> bool,
    ) -> HashSet<String> {
        let graph = self.graph(follow);
        let mut pending: Vec<_> =
            graph.node_indices().filter(|&node| fields(graph[node]).any(|it| start(&it))).collect();
        let mut found = HashSet::new();
        while let Some(node) = pending.pop() {
            if found.insert(graph[node].full_name().to_owned()) {
                pending.extend(graph.neighbors(node));
            }
        }
        found
    }

    /// An edge leads from a message to each message that has it in a field that `follow` accepts.
    fn graph(&self, follow: impl Fn(&FieldDescriptor) -> bool) -> DiGraph<&MessageDescriptor, FieldDescriptor> {
        let mut graph = DiGraph::new();
        let nodes: HashMap<_, _> = self.messages.iter().map(|it| (it.full_name(), graph.add_node(it))).collect();
        for message in &self.messages {
            for field in fields(message) {
                if let Some(used) = value_type(&field).as_message().filter(|_| follow(&field)) {
                    graph.add_edge(nodes[used.full_name()], nodes[message.full_name()], field);
                }
            }
        }
        graph
    }
}
