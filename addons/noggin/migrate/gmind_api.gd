extends RefCounted
## Facts about G-Mind's classes and the native ones that replace them. Classes appear only as
## strings, because none of them can be trusted to load while G-Mind is in the project.

const MEMBERS := {
	"Tensor":
	[
		"values",
		"grad_funcs",
		"add_grad_func",
		"clear_grad_funcs",
		"append",
		"clear",
		"duplicate",
		"size",
		"get_shape",
		"to_packedfloat32array",
		"multiply",
		"ones_like",
		"zeros_like",
		"backward"
	],
	"Dense":
	[
		"in_features",
		"out_features",
		"weights",
		"gradients_w",
		"biases",
		"gradients_b",
		"inputs",
		"outputs",
		"create",
		"from_data",
		"forward",
		"apply_gradients",
		"gradients_2_zero",
		"normalize_gradients",
		"calculate_gradient_norm",
		"set_data",
		"set_randf_weights_bias_and_zero_gradients",
		"save",
		"calculate_derivative",
		"derivative_respect_inputs",
		"derivative_respect_weights"
	],
	"Sigmoid": ["inputs", "forward", "calculate_derivative", "save"],
	"LeakyRelu": ["inputs", "negative_slope", "forward", "calculate_derivative", "save"],
	"MSELoss": ["outputs", "y_hat", "y", "forward", "calculate_derivative"],
	"Sequential":
	[
		"layers",
		"forward",
		"step",
		"gradients_to_zero",
		"clip_gradients",
		"save_model",
		"load_model",
		"free",
		"queue_free"
	],
	"ReduceLROnPlateau":
	[
		"Modes",
		"patience",
		"mode",
		"factor",
		"threshold",
		"num_bad_epochs",
		"cooldown",
		"min_lr",
		"verbose",
		"best",
		"cooldown_counter",
		"step",
		"is_better",
		"in_cooldown",
		"worse",
		"reset"
	],
	"MinMaxScaler": ["min_value", "max_value", "utl", "fit", "transform", "inverse_transform"],
}

## A member by which to know G-Mind's script of a class outside G-Mind's folder.
const TELLTALES := {
	"Tensor": "add_grad_func",
	"Sigmoid": "calculate_derivative",
	"LeakyRelu": "calculate_derivative",
	"MSELoss": "calculate_derivative",
	"Sequential": "gradients_to_zero",
	"ReduceLROnPlateau": "in_cooldown",
	"MinMaxScaler": "inverse_transform",
}

const LAYERS := ["Dense", "Sigmoid", "LeakyRelu"]
const RESOURCES := ["Dense", "Sigmoid", "LeakyRelu", "Sequential", "MinMaxScaler"]

const TENSOR_RESULTS := {
	"Tensor": ["duplicate", "multiply", "ones_like", "zeros_like"],
	"Sigmoid": ["calculate_derivative"],
	"LeakyRelu": ["calculate_derivative"],
	"MSELoss": ["forward", "calculate_derivative", "y_hat", "y"],
	"Sequential": ["forward"],
	"MinMaxScaler": ["transform", "inverse_transform"],
}

## The parameters of G-Mind's constructors, with their defaults.
const CONSTRUCTORS := {
	"Tensor": {"values": "[]", "grad_funcs": "[]"},
	"Sigmoid": {"inputs": "[]"},
	"LeakyRelu": {"negative_slope": "0.01", "inputs": "[]"},
	"Sequential": {"layers": "[]"},
	"ReduceLROnPlateau":
	{
		"patience": "5",
		"mode": '"max"',
		"factor": "0.1",
		"threshold": "0.1",
		"num_bad_epochs": "0",
		"cooldown": "0",
		"min_lr": "1e-6",
		"verbose": "false"
	},
}

## Members that the native classes add and that a subclass may have written for itself. Where the
## library is loaded, ClassDB knows the rest.
const ADDED_MEMBERS := {
	"Tensor":
	[
		"create",
		"initialize",
		"shape",
		"dtype",
		"grad",
		"item",
		"at",
		"set_at",
		"assign",
		"add",
		"sub",
		"mul",
		"div",
		"sum",
		"mean",
		"argmax",
		"argmin",
		"dot",
		"matmul",
		"reshape",
		"flatten",
		"transpose",
		"softmax",
		"to_array",
		"is_valid"
	],
	"Sigmoid": ["create", "initialize", "parameters", "is_valid"],
	"LeakyRelu": ["create", "initialize", "parameters", "is_valid"],
	"Sequential":
	[
		"create",
		"initialize",
		"parameters",
		"is_valid",
		"predict",
		"predict_batch",
		"training",
		"clone",
		"mutated",
		"crossed",
		"summary",
		"mlp",
		"add_layer",
		"set_layer",
		"insert_layer",
		"remove_layer",
		"state_dict",
		"load_state_dict",
		"get_flat_parameters",
		"set_flat_parameters",
		"from_file",
		"to_bytes",
		"load_bytes",
		"user_data"
	],
	"ReduceLROnPlateau": ["create", "initialize", "subtracts", "subtracting", "is_valid"],
	"MinMaxScaler": ["create", "forward", "parameters", "is_valid"],
}

## Noggin's classes that G-Mind lacked, so that its users wrote their own.
const ADDED_CLASSES := [
	"Tanh",
	"Relu",
	"Elu",
	"Gelu",
	"Silu",
	"Softmax",
	"Flatten",
	"Dropout",
	"LayerNorm",
	"Embedding",
	"Reshape",
	"L1Loss",
	"HuberLoss",
	"BCEWithLogitsLoss",
	"CrossEntropyLoss",
	"SGD",
	"Adam",
	"AdamW",
	"RMSProp",
	"StandardScaler",
	"ModelTrainer"
]

## The Array methods that change the array.
const ARRAY_EDITS := [
	"append",
	"append_array",
	"assign",
	"clear",
	"erase",
	"fill",
	"insert",
	"pop_at",
	"pop_back",
	"pop_front",
	"push_back",
	"push_front",
	"remove_at",
	"resize",
	"reverse",
	"set",
	"shuffle",
	"sort",
	"sort_custom"
]


static func is_replaced(name: String) -> bool:
	return name in MEMBERS


static func has_member(gmind_class: String, member: String) -> bool:
	return member in MEMBERS.get(gmind_class, [])


static func is_gmind_name(file_or_folder: String) -> bool:
	return file_or_folder.to_lower() in ["g_mind", "g-mind", "gmind"]


## Whether a class of the user's with this name would hide a native one.
static func is_native_class(name: String) -> bool:
	if name in MEMBERS or name in ADDED_CLASSES:
		return true
	return ClassDB.class_exists(name) and ClassDB.class_get_api_type(name) == ClassDB.API_EXTENSION


## Whether a subclass's member with this name would collide with one of its native base.
static func is_native_member(gmind_class: String, member: String) -> bool:
	if member.begins_with("_"):
		return false
	if has_member(gmind_class, member) or member in ADDED_MEMBERS.get(gmind_class, []):
		return true
	if engine_class_has("Object", member):
		return false
	var is_resource := gmind_class in RESOURCES
	return (
		engine_class_has(gmind_class, member)
		or (is_resource and engine_class_has("Resource", member))
	)


static func engine_class_has(engine_class: String, member: String) -> bool:
	if not ClassDB.class_exists(engine_class):
		return false
	# Every object has `free`, but ClassDB does not list it.
	return (
		member == "free"
		or ClassDB.class_has_method(engine_class, member)
		or ClassDB.class_has_signal(engine_class, member)
		or not ClassDB.class_get_property_getter(engine_class, member).is_empty()
	)
