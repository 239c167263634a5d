extends RefCounted
## An array property of a G-Mind class in its surroundings, such as `layer.weights[o][i] += x`.

const Api := preload("../gmind_api.gd")
const Syntax := preload("../syntax/syntax.gd")
const Kind := Syntax.Kind  # gdlint: ignore=constant-name

## Each property, and the class best known for it.
const PROPERTIES := {
	"values": "Tensor",
	"grad_funcs": "Tensor",
	"layers": "Sequential",
	"weights": "Dense",
	"gradients_w": "Dense",
	"biases": "Dense",
	"gradients_b": "Dense",
	"outputs": "Dense",
	"inputs": "Sigmoid or LeakyRelu",
}
## The name of each matrix's accessors, after `get_` or `set_`.
const MATRICES := {"weights": "weight", "gradients_w": "gradient_w"}

var property: Syntax
## The INDEX nodes around the property, innermost first.
var subscripts: Array[Syntax] = []
## The property with all its subscripts.
var whole: Syntax
## The ASSIGN or CALL that changes `whole`, or null.
var edit: Syntax


func _init(property_node: Syntax) -> void:
	property = property_node
	whole = property
	while whole.leads(Kind.INDEX):
		whole = whole.parent
		subscripts.append(whole)
	if whole.leads(Kind.ASSIGN):
		edit = whole.parent
	elif whole.leads(Kind.MEMBER) and whole.parent.leads(Kind.CALL):
		# An entry of these lists is an object, whose methods are its own business.
		var is_object := property.text in ["layers", "grad_funcs"] and not subscripts.is_empty()
		if whole.parent.text in Api.ARRAY_EDITS and not is_object:
			edit = whole.parent.parent


static func is_property(node: Syntax) -> bool:
	var is_named := node.text in PROPERTIES and (node.kind == Kind.MEMBER or node.kind == Kind.NAME)
	return is_named and not node.leads(Kind.CALL)


## The property at the root of an assignment's target or of a call's receiver, or null.
static func property_under(statement: Syntax) -> Syntax:
	var node := statement.children[0]
	if statement.kind == Kind.CALL:
		if node.kind != Kind.MEMBER:
			return null
		node = node.children[0]
	while node.kind == Kind.INDEX:
		node = node.children[0]
	return node if is_property(node) else null
