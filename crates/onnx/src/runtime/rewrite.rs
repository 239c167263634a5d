//! Common ops that `rten` lacks or reads differently, spelled with those that it has.

use crate::proto::{Attribute, Node};

pub(crate) fn for_rten(node: Node, opset: i64) -> Vec<Node> {
    let ([x], [y]) = (&node.input[..], &node.output[..]) else { return vec![node] };
    let [a, b, c] = [1, 2, 3].map(|step| format!("{y}/step_{step}"));
    let op = |op, inputs: &[&str], output| Node::new(op, inputs, output, Vec::new());
    let number = |value: f32, output| {
        Node::new("Constant", &[], output, vec![Attribute::float("value_float", value.into())])
    };
    match node.op().as_str() {
        // It ran over all axes from `axis` on.
        "Softmax" | "LogSoftmax" if opset < 13 && node.int("axis", 1) != -1 => vec![
            op("Shape", &[x], &a),
            Node::new("Flatten", &[x], &b, vec![Attribute::int("axis", node.int("axis", 1))]),
            op(&node.op_type, &[&b], &c),
            op("Reshape", &[&c, &a], y),
        ],
        "Mish" => vec![op("Softplus", &[x], &a), op("Tanh", &[&a], &b), op("Mul", &[x, &b], y)],
        "Selu" => {
            let alpha = Attribute::float("alpha", node.float("alpha", 1.673_263_2).into());
            vec![
                number(node.float("gamma", 1.050_701), &a),
                Node::new("Elu", &[x], &b, vec![alpha]),
                op("Mul", &[&b, &a], y),
            ]
        }
        "Celu" if node.float("alpha", 1.0) > 0.0 => vec![
            number(node.float("alpha", 1.0), &a),
            op("Div", &[x, &a], &b),
            op("Elu", &[&b], &c),
            op("Mul", &[&c, &a], y),
        ],
        _ => vec![node],
    }
}
