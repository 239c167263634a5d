extends "res://support/onnx_suite.gd"

const Readers := preload("res://support/readers.gd")

const ALSO_IN_EXPORT := true
const SAMPLES := "res://fixtures/formats/1/each/"


func test_a_file_cut_at_any_point_is_one_error():
	for file in [
		"model.safetensors",
		"tensors.safetensors",
		"policy.safetensors",
		"checkpoint.safetensors",
		"model.onnx",
		"policy.onnx",
		"demonstrations.json"
	]:
		var whole := _as_written_today(file)
		check_eq(
			_lengths_that_load(file, whole),
			[whole.size() - 1] if file.ends_with(".json") else [],
			file
		)


## G-Mind's format has no mark for its end, so only a cut within a line can be seen.
func test_a_gmind_file_cut_within_a_line_is_one_error():
	var whole := FileAccess.get_file_as_bytes(SAMPLES + "model.gmind")
	var line_ends := range(1, whole.size()).filter(
		func(at): return 10 in [whole[at], whole[at - 1]]
	)
	check_eq(_lengths_that_load("model.gmind", whole), line_ends)


func test_text_files_read_the_same_however_they_were_saved():
	for file in ["model.gmind", "demonstrations.json"]:
		var text := FileAccess.get_file_as_string(SAMPLES + file)
		if file.ends_with(".json"):
			text = JSON.stringify(JSON.parse_string(text), "\t", true, true)
		var forms := {
			CR = text.replace("\n", "\r").to_utf8_buffer(),
			CRLF = "efbbbf".hex_decode() + text.replace("\n", "\r\n").to_utf8_buffer(),
			UTF16 = "fffe".hex_decode() + text.to_utf16_buffer(),
		}
		for form in forms:
			var path := write_file(scratch_dir().path_join(file), forms[form])
			if file.ends_with(".json"):
				check_eq(_cloned(path), _cloned(SAMPLES + file), form)
			else:
				check_eq(Readers.outputs_of(path), Readers.outputs_of(SAMPLES + file), form)


func _cloned(path: String) -> PackedByteArray:
	Noggin.seed(1)
	var cloning := BehaviorCloning.create(ActionSpace.create(1, [3]))
	cloning.epochs = 1
	return cloning.fit(path).to_bytes()


func _as_written_today(file: String) -> PackedByteArray:
	if not file.ends_with(".onnx"):
		return FileAccess.get_file_as_bytes(SAMPLES + file)
	var path := scratch_dir().path_join(file)
	var source: Resource = load(SAMPLES + file.replace("onnx", "safetensors"))
	source.call("save" if source is AgentPolicy else "save_model", path)
	return FileAccess.get_file_as_bytes(path)


## Checks that each of the others logs one error that names the file.
func _lengths_that_load(file: String, whole: PackedByteArray) -> Array:
	var path := write_file(scratch_dir().path_join(file), whole)
	check(Readers.outputs_of(path) != null, file)
	var cutter := FileAccess.open(path, FileAccess.READ_WRITE)
	var lengths := []
	for length in range(whole.size() - 1, -1, -1):
		cutter.resize(length)
		if Readers.outputs_of(path) == null:
			expect_error([file])
		else:
			lengths.push_front(length)
	return lengths
