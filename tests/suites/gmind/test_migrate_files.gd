extends "res://support/gmind/migration_suite.gd"

const OLD := "var t = Tensor.new([1])\n"
const NEW := "var t = Tensor.create([1])\n"


func test_gmind_moves_to_a_backup_that_godot_ignores() -> void:
	var game := Game.new(scratch_dir(), {"a.gd": OLD, "g_mind.gdextension": "[configuration]\n"})
	game.install_gmind_scripts()
	var before := game.snapshot()
	game.migrate()
	var after := game.snapshot()
	check(game.has("gmind_backup/.gdignore"))
	for path in before:
		var is_kept: bool = after.get(path) == before[path]
		check(is_kept or after.get("gmind_backup/" + path) == before[path], path + " was lost")
	var remaining := DirAccess.get_files_at(game.root.path_join("lib/g_mind"))
	check_eq(remaining, ["dense_old.gd", "plotter.gd", "utils.gd"])
	check(not game.has("g_mind.gdextension"))
	game.migrate()
	check_eq(game.snapshot(), after, "after a second run")


func test_a_later_migration_keeps_the_earlier_backup() -> void:
	var game := Game.new(scratch_dir(), {"a.gd": OLD})
	game.migrate()
	game.write("a.gd", OLD + "# again")
	game.migrate()
	check_eq(
		[game.read("gmind_backup/a.gd"), game.read("gmind_backup_2/a.gd")], [OLD, OLD + "# again"]
	)


func test_line_endings_and_byte_order_marks_stay() -> void:
	var mark := PackedByteArray([0xEF, 0xBB, 0xBF])
	var script := "extends Sequential\r\n# größe 🧠\nstatic var a = [Tensor.%s(\r\n\t[1])]"
	var game := Game.new(scratch_dir(), {"a.gd": mark + (script % "new").to_utf8_buffer()})
	game.migrate()
	var bytes := FileAccess.get_file_as_bytes(game.root.path_join("a.gd"))
	check_eq(bytes, mark + (script % "create").to_utf8_buffer())


func test_added_lines_end_like_the_others() -> void:
	var script := "class_name Net\r\nextends Sequential\r\nvar twin = Net.new([])\r\n"
	var added := "\r\n\r\nfunc _init(p_layers: Variant = []) -> void:\r\n\tinitialize(p_layers)\r\n"
	check_project({"a.gd": script}, {"a.gd": script + added})


func test_scripts_built_into_scenes_and_resources() -> void:
	var text := (
		'[gd_scene format=3]\n[sub_resource type="GDScript" id="a"]\n'
		+ 'script/source = "var a = [\\"\\\\n\\", Tensor.{0}([1])]\n"\n'
		+ '[sub_resource type="GDScript" id="b"]\nscript/source = "var b\nvar c = Sigmoid.{0}([1])"\n'
		+ '[node name="A" type="Label"]\ntext = "Tensor.new([1])"\n'
	)
	var before := text.format(["new"])
	var after := text.format(["create"])
	check_project({"a.tscn": before, "b.tres": before}, {"a.tscn": after, "b.tres": after})


func test_findings_in_a_scene_have_the_scenes_line() -> void:
	var scene := '[gd_scene]\n[sub_resource type="GDScript" id="a"]\nscript/source = "%s"\n'
	var game := Game.new(scratch_dir(), {"a.tscn": scene % in_function("thing.add_child(net)")})
	check_finding(game.plan().left, "res://a.tscn", 4, "not a Node")


func test_a_binary_file_with_a_script_is_reported() -> void:
	for flags in [ResourceSaver.FLAG_NONE, ResourceSaver.FLAG_COMPRESS]:
		var game := Game.new(scratch_dir())
		var scripted := Resource.new()
		var script := GDScript.new()
		script.source_code = "extends Resource\n"
		script.reload()
		scripted.set_script(script)
		ResourceSaver.save(scripted, game.root.path_join("scripted.res"), flags)
		ResourceSaver.save(Gradient.new(), game.root.path_join("plain.res"), flags)
		check_finding(game.plan().left, "res://scripted.res", 1, "save it as text")


func test_what_godot_ignores_stays() -> void:
	check_project(
		{"old/.gdignore": "", "old/a.gd": OLD, ".hidden/a.gd": OLD, "a.gd": OLD}, {"a.gd": NEW}
	)


func test_the_dead_autoload_goes() -> void:
	var settings := '[autoload]\r\n\r\n%sOther="*res://other.gd"\r\n'
	var before := settings % 'utils="*res://lib/g_mind/utils.gd"\r\n'
	check_project({"project.godot": before}, {"project.godot": settings % ""})


func test_the_dead_autoload_is_reported_where_it_is_named() -> void:
	var settings := '[autoload]\nutils="*res://lib/g_mind/utils.gd"\n'
	var game := Game.new(
		scratch_dir(), {"project.godot": settings, "a.gd": "var a = utils.linspace()"}
	)
	game.install_gmind_scripts()
	check_finding(game.migrate().left, "res://project.godot", 2, "Utils.new()")
	check_eq(game.read("project.godot"), settings)


func test_a_failed_write_puts_everything_back() -> void:
	var game := Game.new(scratch_dir(), {"a.gd": OLD, "b.gd": OLD, "b.gd.migrating/in_the_way": ""})
	game.install_gmind_scripts()
	var before := game.snapshot()
	var failure := Game.Writer.new(game.plan()).apply()
	check("res://b.gd" in failure and "unchanged" in failure, failure)
	var after := game.snapshot()
	for path in before:
		check_eq(after.get(path), before[path], path)


func test_a_file_edited_after_the_dry_run_is_not_overwritten() -> void:
	var game := Game.new(scratch_dir(), {"a.gd": OLD})
	var plan := game.plan()
	game.write("a.gd", "# newer")
	check("has changed" in Game.Writer.new(plan).apply())
	check_eq(game.read("a.gd"), "# newer")


func test_addons_count_only_if_they_name_gmind() -> void:
	var unrelated := "func a(b): b.values.append(1)\n"
	check_project({"addons/ai/a.gd": OLD, "addons/other/a.gd": unrelated}, {"addons/ai/a.gd": NEW})
