extends RefCounted
## The class reference: the help, as pages of Markdown.

const Classes := preload("res://support/help/classes.gd")

const FOLDER := "../docs/reference"
const NOTICE := "<!-- Written by `cargo xtask reference` from the `///` comments in src/. -->"
const ENGINE_MANUAL := "https://docs.godotengine.org/en/stable/classes/class_%s.html"
## Each page's file, title and classes.
const TOPICS := [
	["tensors", "Tensors", "Tensor Noggin"],
	["models", "Models", "Sequential PendingPrediction OnnxModel"],
	[
		"layers",
		"Layers",
		"""Dense Conv1D Conv2D ConvTranspose2D MaxPool2D AvgPool2D GRU LSTM SelfAttention Embedding
		ResidualBlock LayerNorm BatchNorm Dropout Flatten Reshape SequencePool
		Relu LeakyRelu Elu Gelu Silu Tanh Sigmoid Softmax MinMaxScaler StandardScaler QuantizedDense"""
	],
	[
		"training",
		"Training",
		"""ModelTrainer ModelPopulation MSELoss L1Loss HuberLoss BCEWithLogitsLoss CrossEntropyLoss
		Adam AdamW SGD RMSProp ReduceLROnPlateau TableEncoder"""
	],
	[
		"agents",
		"Agents",
		"""LearningAgent LearningAgent2D LearningAgent3D ActionSpace ObservationSpace AgentPolicy
		PolicyTrainer PolicyRunner RemoteTrainer DemonstrationRecorder"""
	],
	["teaching", "Teaching", "TrainingArenas TrainingCurriculum TrainingLesson LearningGroup"],
	["algorithms", "Algorithms", "PPO SAC DQN Neuroevolution BehaviorCloning"],
	[
		"sensors",
		"Sensors",
		(
			"RaySensor2D RaySensor3D OccupancySensor2D OccupancySensor3D CameraSensor2D CameraSensor3D"
			+ " EntitySensor2D EntitySensor3D"
		)
	],
	["controls", "Controls", "TrainingPlot NetworkView"],
]
const STYLES := {"[b]": "**", "[/b]": "**", "[i]": "*", "[/i]": "*", "[br]": "\n", "•": "-"}

## What could not be written: links to nothing, and classes that are in no topic.
var problems: Array[String] = []
## The text of each file.
var files: Dictionary[String, String] = {}

var _pages := Classes.pages()
var _file_of_class := {}
var _markup := RegEx.create_from_string(
	(
		r"(?s)\[codeblock(?: lang=(?<language>\w+))?\](?<block>.*?)\[/codeblock\]"
		+ r"|\[code\](?<code>.*?)\[/code\]|\[/?(?:b|i|br)\]|•"
		+ r"|\[(?:(?<kind>[a-z]+) )?(?<target>[A-Za-z_][\w.]*)\]"
	)
)


static func folder() -> String:
	return ProjectSettings.globalize_path("res://").path_join(FOLDER).simplify_path()


func _init() -> void:
	for topic in TOPICS:
		for type in _classes_of(topic):
			_file_of_class[type] = topic[0] + ".md"
	for type in _pages:
		if type not in _file_of_class:
			problems.append("%s is in none of the reference's TOPICS" % type)
	var index := [NOTICE, "", "# Class reference", "", "F1 in the editor shows the same."]
	index += ["Methods and properties that a class inherits from Godot's are not listed.", ""]
	index += ["| Page | Classes |", "|---|---|"]
	for topic in TOPICS.filter(func(topic): return not _classes_of(topic).is_empty()):
		files[topic[0] + ".md"] = _topic(topic).replace("(%s.md#" % topic[0], "(#")
		var links := ", ".join(_classes_of(topic).map(_class_link))
		index.append("| [%s](%s.md) | %s |" % [topic[1], topic[0], links])
	files["README.md"] = "\n".join(index) + "\n"


func _classes_of(topic: Array) -> Array:
	var names := RegEx.create_from_string(r"\w+").search_all(topic[2])
	return names.map(func(name): return name.get_string()).filter(func(name): return name in _pages)


func _topic(topic: Array) -> String:
	var parts := [NOTICE, "# " + topic[1]]
	var first_with := {}
	for type in _classes_of(topic):
		var page := _pages[type]
		parts += [
			"## " + type, "Extends %s. %s" % [_class_link(page.parent), _text(page.help, page)]
		]
		parts += _lists(page, first_with)
	return "\n\n".join(parts) + "\n"


## An entry that an earlier class on the page has word for word is only named.
func _lists(page: Classes.Page, first_with: Dictionary) -> Array:
	var own := []
	var shared := {}
	for entry in page.entries:
		var first: String = first_with.get_or_add([entry.signature, entry.help], page.name)
		if first == page.name:
			var help := _text(entry.help, page).indent("  ").strip_edges()
			own.append("- `%s`: %s" % [entry.signature, help])
		else:
			shared.get_or_add(first, []).append("`%s`" % entry.name)
	for type in shared:
		own.append("- As in %s: %s." % [_class_link(type), ", ".join(shared[type])])
	return ["\n".join(own)] if own else []


func _text(bbcode: String, page: Classes.Page) -> String:
	var text := ""
	var done := 0
	for found in _markup.search_all(bbcode):
		text += bbcode.substr(done, found.get_start() - done) + _translate(found, page)
		done = found.get_end()
	return text + bbcode.substr(done)


func _translate(found: RegExMatch, page: Classes.Page) -> String:
	if "block" in found.names:
		var code := found.get_string("block").replace("    ", "\t")
		return "```%s\n%s\n```" % [found.get_string("language"), code]
	if "code" in found.names:
		return "`%s`" % found.get_string("code").replace("\n", " ")
	if found.get_string() in STYLES:
		return STYLES[found.get_string()]
	var kind := found.get_string("kind")
	var target := found.get_string("target")
	if not _exists(kind, target, page):
		problems.append("%s links to %s, which does not exist" % [page.name, found.get_string()])
	if kind.is_empty():
		return _class_link(target)
	var type := target.get_slice(".", 0)
	return "[`%s`](%s)" % [target, _address(type)] if "." in target else "`%s`" % target


func _exists(kind: String, target: String, page: Classes.Page) -> bool:
	if kind.is_empty():
		return ClassDB.class_exists(target) or target in range(TYPE_MAX).map(type_string)
	var type := target.get_slice(".", 0) if "." in target else page.name
	if kind == "param" or type not in _pages:
		return kind == "param" or _exists("", type, page)
	return _pages[type].has(kind, target.trim_prefix(type + "."))


func _class_link(type: String) -> String:
	return "[%s](%s)" % [type, _address(type)]


func _address(type: String) -> String:
	if type in _file_of_class:
		return "%s#%s" % [_file_of_class[type], type.to_lower()]
	return ENGINE_MANUAL % type.to_lower()
