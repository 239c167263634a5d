extends RefCounted
## What an expression may hold is a set of strings, each one of these:
## [codeblock lang=text]
## Tensor    an instance of a G-Mind, engine or built-in class
## @3        an instance of the script class with that id
## *Tensor   the class itself, likewise *@3
## <>Tensor  a container with such elements; <net>Tensor under that key
## #layer    an entry of a Sequential's layers
## #nested   a tensor made of rows
## =3        a layer, network or tensor with three outputs; =? if the number is not plain to see
## [/codeblock]

const ANY_LAYER := "#layer"
const NESTED := "#nested"
const UNKNOWN_WIDTH := "=?"
const MAX_DEPTH := 3


static func is_instance(type: String) -> bool:
	return type[0] not in "*<#="


static func is_script(type: String) -> bool:
	return type.begins_with("@")


static func instances_of(classes: PackedStringArray) -> PackedStringArray:
	var instances := PackedStringArray()
	for type in classes:
		if type.begins_with("*"):
			instances.append(type.substr(1))
	return instances


static func starting_with(types: PackedStringArray, prefix: String) -> PackedStringArray:
	var found := PackedStringArray()
	for type in types:
		if type.begins_with(prefix):
			found.append(type)
	return found


## A container that holds `types` under `key`; "" stands for any key or index.
static func container_of(types: PackedStringArray, key := "") -> PackedStringArray:
	var wrapped := PackedStringArray()
	for type in types:
		if type.count("<") < MAX_DEPTH:
			wrapped.append("<%s>%s" % [key if key.is_valid_ascii_identifier() else "", type])
	return wrapped


static func elements_of(types: PackedStringArray, key := "") -> PackedStringArray:
	var elements := PackedStringArray()
	var is_any_key := not key.is_valid_ascii_identifier()
	for type in types:
		if type.begins_with("<"):
			var key_end := type.find(">")
			if is_any_key or key_end == 1 or type.substr(1, key_end - 1) == key:
				elements.append(type.substr(key_end + 1))
	return union(elements, [])


static func union(left: PackedStringArray, right: PackedStringArray) -> PackedStringArray:
	var all := PackedStringArray()
	for type in left + right:
		if type not in all:
			all.append(type)
	return all
