extends RefCounted
## Finds the first place where two values differ.


## Returns a description of the first difference, or "". Numbers may differ by `tolerance`, relative
## to the expected one where that is above 1. Lists of any kind and tensors compare by content.
static func between(actual, expected, tolerance: float) -> String:
	for value in [actual, expected]:
		if _is_tensor(value) and not value.is_valid():
			return ": an invalid tensor"
	if _is_tensor(actual) and _is_tensor(expected) and actual.shape != expected.shape:
		return ": got shape %s, expected %s" % [actual.shape, expected.shape]
	actual = _nested(actual) if _is_tensor(actual) else actual
	expected = _nested(expected) if _is_tensor(expected) else expected
	if _is_list(actual) and _is_list(expected):
		return _between_lists(actual, expected, tolerance)
	if actual is Dictionary and expected is Dictionary:
		return _between_dictionaries(actual, expected, tolerance)
	return "" if _agree(actual, expected, tolerance) else _mismatch(actual, expected)


static func _between_lists(actual, expected, tolerance: float) -> String:
	if actual.size() != expected.size():
		return _mismatch(actual, expected) + " (%d items, not %d)" % [len(actual), len(expected)]
	for index in actual.size():
		var difference := between(actual[index], expected[index], tolerance)
		if difference:
			return "[%d]%s" % [index, difference]
	return ""


static func _between_dictionaries(actual, expected, tolerance: float) -> String:
	if actual.size() != expected.size() or not actual.has_all(expected.keys()):
		return ": got keys %s, expected %s" % [actual.keys(), expected.keys()]
	for key in expected:
		var difference := between(actual[key], expected[key], tolerance)
		if difference:
			return "[%s]%s" % [key, difference]
	return ""


static func _agree(actual, expected, tolerance: float) -> bool:
	if (actual is int or actual is float) and (expected is int or expected is float):
		if actual == expected or (is_nan(actual) and is_nan(expected)):
			return true
		var allowed := tolerance * maxf(1.0, absf(expected))
		return is_finite(expected) and absf(actual - expected) <= allowed
	var texts := [TYPE_STRING, TYPE_STRING_NAME]
	var both_text := typeof(actual) in texts and typeof(expected) in texts
	return (both_text or typeof(actual) == typeof(expected)) and actual == expected


static func _mismatch(actual, expected) -> String:
	var shown := [actual, expected].map(
		func(value): return ('"%s"' % value.c_escape() if value is String else str(value)).left(600)
	)
	return ": got %s, expected %s" % shown


static func _is_list(value) -> bool:
	return typeof(value) >= TYPE_ARRAY


# By duck typing, so that suites which do not need the library run without it.
static func _is_tensor(value) -> bool:
	return value is Object and value.has_method("to_packedfloat64array")


static func _nested(tensor):
	return _nest(tensor.to_packedfloat64array(), tensor.shape)


static func _nest(flat: PackedFloat64Array, shape: Array):
	if shape.is_empty():
		return flat[0]
	if shape.size() == 1:
		return flat
	var stride: int = flat.size() / maxi(shape[0], 1)
	return range(shape[0]).map(
		func(row): return _nest(flat.slice(row * stride, (row + 1) * stride), shape.slice(1))
	)
