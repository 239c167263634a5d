## The public classes as F1 shows them: signatures from the engine, words from the `///` comments.

const Api := preload("res://support/api.gd")

const KINDS := ["member", "method", "signal", "constant"]


class Entry:
	## One of `KINDS`, as in a link such as `[method forward]`.
	var kind: String
	var name: String
	var signature: String
	## In BBCode; empty if there is none.
	var help: String


class Page:
	var name: String
	var parent: String
	var help: String
	var entries: Array[Entry]

	func has(kind: String, entry_name: String) -> bool:
		return entries.any(func(entry): return entry.kind == kind and entry.name == entry_name)


## By class name.
static func pages() -> Dictionary[String, Page]:
	var texts := {}
	for xml in ClassDB.class_call_static("NogginHelp", "pages"):
		_read(xml, texts)
	var found: Dictionary[String, Page] = {}
	for type: String in Api.classes():
		var page := Page.new()
		page.name = type
		page.parent = ClassDB.get_parent_class(type)
		page.help = texts.get(type, "")
		page.entries = _entries(type)
		for entry in page.entries:
			entry.help = texts.get("%s %s %s" % [type, entry.kind, entry.name], "")
		found[type] = page
	found.sort()
	return found


## Adds the texts of one class under `CLASS` and `CLASS KIND NAME`.
static func _read(xml: String, texts: Dictionary) -> void:
	var parser := XMLParser.new()
	parser.open_buffer(xml.to_utf8_buffer())
	var type := ""
	var key := ""
	while parser.read() == OK:
		if parser.get_node_type() == XMLParser.NODE_TEXT and parser.get_node_data().strip_edges():
			var earlier: String = texts[key] + "[br][br]" if key in texts else ""
			texts[key] = earlier + parser.get_node_data().strip_edges()
		elif parser.get_node_type() == XMLParser.NODE_ELEMENT:
			var name := parser.get_named_attribute_value_safe("name")
			if parser.get_node_name() == "class":
				type = name
				key = name
			elif parser.get_node_name() in KINDS:
				key = "%s %s %s" % [type, parser.get_node_name(), name]


static func _entries(type: String) -> Array[Entry]:
	var entries: Array[Entry] = []
	var accessors := []
	for property in ClassDB.class_get_property_list(type, true):
		var hidden := PROPERTY_USAGE_INTERNAL | PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP
		if not property.usage & hidden:
			entries.append(_entry("member", property.name, _property(type, property)))
			accessors.append(ClassDB.class_get_property_getter(type, property.name))
			accessors.append(ClassDB.class_get_property_setter(type, property.name))
	var methods := ClassDB.class_get_method_list(type, true)
	methods.sort_custom(func(a, b): return _method_order(a) < _method_order(b))
	for method in methods:
		if StringName(method.name) not in accessors:
			entries.append(_entry("method", method.name, _method(method)))
	for declared in ClassDB.class_get_signal_list(type, true):
		entries.append(_entry("signal", declared.name, "signal " + _call(declared)))
	for constant in ClassDB.class_get_integer_constant_list(type, true):
		var value := ClassDB.class_get_integer_constant(type, constant)
		entries.append(_entry("constant", constant, "const %s = %d" % [constant, value]))
	return entries


static func _entry(kind: String, name: String, signature: String) -> Entry:
	var entry := Entry.new()
	entry.kind = kind
	entry.name = name
	entry.signature = signature
	return entry


static func _method_order(method: Dictionary) -> String:
	return ("0" if method.flags & METHOD_FLAG_STATIC else "1") + method.name


## With the value that a new object has, unless that is empty, an object or weights.
static func _property(type: String, property: Dictionary) -> String:
	var declaration := "%s: %s" % [property.name, _type_of(property)]
	if ClassDB.class_get_property_setter(type, property.name).is_empty():
		return "read-only " + declaration
	var object: Object = ClassDB.instantiate(type)
	var default: Variant = object.get(property.name)
	if object is Node:
		object.free()
	var is_empty: bool = default == null or typeof(default) >= TYPE_DICTIONARY and not default
	if is_empty or default is Object or "PackedFloat32Array" in declaration:
		return declaration
	return declaration + " = " + _literal(default)


static func _method(method: Dictionary) -> String:
	var prefix := "static " if method.flags & METHOD_FLAG_STATIC else ""
	var returned := _type_of(method["return"])
	return prefix + _call(method) + ("" if returned == "void" else " -> " + returned)


## Parameters that take anything have no type, as in GDScript.
static func _call(declared: Dictionary) -> String:
	var parameters := PackedStringArray()
	var required: int = declared.args.size() - declared.default_args.size()
	for index: int in declared.args.size():
		var argument: Dictionary = declared.args[index]
		var parameter: String = argument.name
		if argument.type != TYPE_NIL:
			parameter += ": " + _type_of(argument)
		if index >= required:
			parameter += " = " + _literal(declared.default_args[index - required])
		parameters.append(parameter)
	return "%s(%s)" % [declared.name, ", ".join(parameters)]


static func _type_of(info: Dictionary) -> String:
	if info.type == TYPE_ARRAY and info.hint == PROPERTY_HINT_ARRAY_TYPE:
		return "Array[%s]" % info.hint_string
	return info.class_name if info.usage & PROPERTY_USAGE_CLASS_IS_ENUM else Api.type_of(info)


static func _literal(value: Variant) -> String:
	if value is float and not is_finite(value):
		return str(value).to_upper()
	return str(value) if typeof(value) >= TYPE_DICTIONARY else var_to_str(value)
