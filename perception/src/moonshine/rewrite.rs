//! Two changes to the published graphs as they are loaded, which suit them to rten. A graph that
//! has neither pattern is left as it is.

use std::{collections::HashSet, fs, path::Path};

use prost::{Message, bytes::Bytes};
use rten_tensor::{NdTensorView, prelude::*};

use super::onnx::{FLOAT, Graph, INT8, Model, Node, Tensor, UINT8};
use crate::ModelError;

pub(super) fn load(path: &Path) -> Result<rten::Model, ModelError> {
    let file = Bytes::from(fs::read(path).map_err(|error| ModelError::loading(path, error))?);
    let mut model = Model::decode(file).map_err(|error| ModelError::loading(path, error))?;
    keep_head_quantized(&mut model.graph);
    sign_weights(&mut model.graph);
    let rewritten = model.encode_to_vec();
    drop(model);
    // Prepacking the weights costs 100 MB, and is no faster.
    rten::Model::load(rewritten).map_err(|error| ModelError::loading(path, error))
}

/// Each of the decoder's two branches turns the token table into 54 MB of floats, to multiply by
/// for the logits. This multiplies in bytes, as every other layer does, by one shared copy.
fn keep_head_quantized(root: &mut Graph) {
    let (tensors, mut added) = (root.initializers.clone(), Vec::new());
    root.for_each(&mut |graph| {
        if let Some(weights) = replace_head(graph, &tensors) {
            added = weights.into();
        }
    });
    if let [table, _] = &mut added[..] {
        transpose(table);
    }
    root.initializers.extend(added);
}

/// Returns the table, yet to be transposed, and its zero point, under the names that it uses.
fn replace_head(graph: &mut Graph, tensors: &[Tensor]) -> Option<[Tensor; 2]> {
    let making = |name: &str, operator: &str| {
        let makes = |node: &&Node| node.operator == operator && node.outputs == [name];
        graph.nodes.iter().find(makes).cloned()
    };
    let multiply = making("logits", "MatMul")?;
    let [state, floats] = &multiply.inputs[..] else { return None };
    let dequantize = making(floats, "DequantizeLinear")?;
    let [bytes, scale, zero] = &dequantize.inputs[..] else { return None };
    let transposing = making(bytes, "Transpose")?;
    let copy = |of: &String, name: &str| {
        let tensor = tensors.iter().find(|tensor| tensor.name == *of)?;
        Some(Tensor { name: name.into(), ..tensor.clone() })
    };
    let weights = [copy(transposing.inputs.first()?, "head/table")?, copy(zero, "head/zero")?];

    graph.nodes.retain(|node| ![&multiply, &dequantize, &transposing].contains(&node));
    graph.nodes.extend([
        Node::new("DynamicQuantizeLinear", &[state], &["head/in", "head/step", "head/offset"]),
        Node::new(
            "MatMulInteger",
            &["head/in", "head/table", "head/offset", "head/zero"],
            &["head/sums"],
        ),
        Node::new("Cast", &["head/sums"], &["head/floats"]).with("to", FLOAT),
        Node::new("Mul", &["head/step", scale], &["head/scale"]),
        Node::new("Mul", &["head/floats", "head/scale"], &["logits"]),
    ]);
    Some(weights)
}

fn transpose(table: &mut Tensor) {
    if let (&[rows, columns], Some(raw)) = (&table.dims[..], &table.raw)
        && let Ok(view) = NdTensorView::try_from_data([rows as usize, columns as usize], &raw[..])
    {
        (table.raw, table.dims) = (Some(view.transposed().to_vec().into()), vec![columns, rows]);
    }
}

/// rten's kernels take signed weights, and it would convert unsigned ones anew for every token.
/// Shifting the weights and their zero points alike changes no result.
fn sign_weights(root: &mut Graph) {
    let mut weights = HashSet::new();
    root.for_each(&mut |graph| {
        let multiplying = graph.nodes.iter().filter(|node| node.operator == "MatMulInteger");
        let pairs = multiplying.filter(|node| node.inputs.len() == 4);
        weights.extend(pairs.flat_map(|node| [1, 3].map(|index| node.inputs[index].clone())));
    });
    let unsigned =
        |tensor: &&mut Tensor| tensor.data_type == UINT8 && weights.contains(&tensor.name);
    for tensor in root.initializers.iter_mut().filter(unsigned) {
        tensor.data_type = INT8;
        tensor.ints.iter_mut().for_each(|value| *value -= 128);
        tensor.raw = tensor.raw.take().map(|raw| raw.iter().map(|byte| byte ^ 0x80).collect());
    }
}
