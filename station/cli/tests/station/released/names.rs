//! Released names survive any renaming of the Rust items that they are derived from.

use std::{collections::BTreeSet, fs, path::Path};

use serde_derive_internals::{
    Ctxt, Derive,
    ast::{Container, Data, Field},
    attr::TagType,
};
use serde_json::{Value, json};
use syn::{DeriveInput, Item, parse_quote, visit::Visit};
use tempfile::tempdir;

use super::{get_fixture_path, read_json_fixture};
use crate::process::Station;

/// The serialized names of one type: `field`, `variant` and `variant.field`.
type NameSet = BTreeSet<String>;

#[derive(Default)]
struct NameCollector(Vec<NameSet>);

impl Visit<'_> for NameCollector {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Struct(item) => self.add_type(&item.clone().into()),
            Item::Enum(item) => self.add_type(&item.clone().into()),
            _ => syn::visit::visit_item(self, item),
        }
    }
}

impl NameCollector {
    fn add_directory(&mut self, directory: &Path) {
        for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_string_lossy();
            let is_ignored = name.starts_with('.')
                || ["target", "node_modules", "tests", "fuzz"].contains(&&*name);
            if path.is_dir() && !is_ignored {
                self.add_directory(&path);
            } else if name.ends_with(".rs") {
                self.visit_file(&syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap());
            }
        }
    }

    /// Resolves `rename`, `rename_all` and `skip` with serde's own attribute parser.
    fn add_type(&mut self, input: &DeriveInput) {
        let derives = input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
        let mut traits = derives.map(|it| it.meta.require_list().unwrap().tokens.to_string());
        if !traits.any(|traits| traits.contains("Serialize") || traits.contains("Deserialize")) {
            return;
        }
        let context = Ctxt::new();
        let container = Container::from_ast(&context, input, Derive::Serialize, &parse_quote!(x));
        context.check().unwrap();
        let (container, mut names) = (container.unwrap(), NameSet::new());
        if let TagType::Internal { tag } | TagType::Adjacent { tag, .. } = container.attrs.tag() {
            names.insert(format!("#{tag}"));
        }
        match &container.data {
            Data::Struct(_, fields) => names.extend(list_field_names(fields)),
            Data::Enum(variants) => {
                for variant in variants {
                    let is_untagged =
                        variant.attrs.untagged() || matches!(container.attrs.tag(), TagType::None);
                    let name = &variant.attrs.name().serialize_name().value;
                    let name = if is_untagged { "_" } else { name };
                    let fields = list_field_names(&variant.fields);
                    names.extend(fields.map(|field| format!("{name}.{field}")));
                    names.extend((!is_untagged).then(|| name.to_string()));
                }
            }
        }
        self.0.push(names);
    }
}

fn list_field_names(fields: &[Field]) -> impl Iterator<Item = String> {
    let is_serialized = |field: &&Field| {
        let is_skipped = field.attrs.skip_serializing() && field.attrs.skip_deserializing();
        field.original.ident.is_some() && !field.attrs.flatten() && !is_skipped
    };
    fields.iter().filter(is_serialized).map(|it| it.attrs.name().serialize_name().value.clone())
}

#[test]
fn released_serialized_names_are_unchanged() {
    let mut current = NameCollector::default();
    current.add_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let released = fs::read_to_string(get_fixture_path("serialized-names.txt")).unwrap();
    let is_changed = |line: &&str| {
        !current.0.iter().any(|names| line.split(' ').all(|name| names.contains(name)))
    };
    let changed = Vec::from_iter(released.lines().filter(is_changed));
    assert!(changed.is_empty(), "keep these names with #[serde(rename)]: {changed:#?}");
}

#[tokio::test]
async fn released_public_names_are_unchanged() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let (api, config) = (json!(server::document()), station.get("/api/config").await);
    let released = read_json_fixture("public-names.json");
    for (route, operation_id) in released["operations"].as_object().unwrap() {
        let (method, path) = route.split_once(' ').unwrap();
        assert_eq!(&api["paths"][path][method]["operationId"], operation_id, "{route}");
    }

    let schemas = api["components"]["schemas"].as_object().unwrap().keys().map(|it| json!(it));
    let settings = config["entries"].as_array().unwrap().iter().map(|it| it["key"].clone());
    let event_types = brain::Kind::labels().into_iter().map(|(_, label)| json!(label));
    let current: [(&str, Vec<Value>); 3] = [
        ("schemas", schemas.collect()),
        ("settings", settings.collect()),
        ("eventTypes", event_types.collect()),
    ];
    for (group, names) in current {
        for name in released[group].as_array().unwrap() {
            assert!(names.contains(name), "{name} is missing from the {group}");
        }
    }
}
