## Our public API, as the engine sees it.

static func classes() -> Array:
	var ours := func(type): return ClassDB.class_get_api_type(type) == ClassDB.API_EXTENSION
	var is_public := func(type): return type == "Noggin" or not type.begins_with("Noggin")
	return Array(ClassDB.get_class_list()).filter(ours).filter(is_public)


## One line for each thing that a script can rely on. A compatible change only adds lines.
static func listing() -> PackedStringArray:
	var lines := PackedStringArray()
	for type in classes():
		lines.append("%s extends %s" % [type, ClassDB.get_parent_class(type)])
		for constant in ClassDB.class_get_integer_constant_list(type, true):
			var value := ClassDB.class_get_integer_constant(type, constant)
			lines.append("%s.%s = %d" % [type, constant, value])
		for property in ClassDB.class_get_property_list(type, true):
			if property.type != TYPE_NIL or property.usage & PROPERTY_USAGE_NIL_IS_VARIANT:
				lines.append("%s.%s: %s" % [type, property.name, type_of(property)])
		for declared in ClassDB.class_get_signal_list(type, true):
			lines.append("%s signal %s" % [type, _signature(declared, declared.args.size())])
		for method in ClassDB.class_get_method_list(type, true):
			lines.append_array(_ways_to_call(type, method))
	lines.sort()
	return lines


static func _ways_to_call(type: String, method: Dictionary) -> PackedStringArray:
	var ways := PackedStringArray()
	var owner := type + ("::" if method.flags & METHOD_FLAG_STATIC else ".")
	var required: int = method.args.size() - method.default_args.size()
	for count in range(required, method.args.size() + 1):
		ways.append("%s%s -> %s" % [owner, _signature(method, count), type_of(method["return"])])
	if method["return"].hint == PROPERTY_HINT_ARRAY_TYPE:
		ways.append("%s%s gives Array[%s]" % [owner, method.name, method["return"].hint_string])
	for index in method.default_args.size():
		var default := var_to_str(method.default_args[index])
		ways.append("%s%s argument %d = %s" % [owner, method.name, required + index, default])
	return ways


static func _signature(declared: Dictionary, count: int) -> String:
	return "%s(%s)" % [declared.name, ", ".join(declared.args.slice(0, count).map(type_of))]


static func type_of(info: Dictionary) -> String:
	if info.type == TYPE_NIL:
		return "Variant" if info.usage & PROPERTY_USAGE_NIL_IS_VARIANT else "void"
	return info.class_name if info.type == TYPE_OBJECT else type_string(info.type)
