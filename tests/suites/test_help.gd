extends "res://support/suite.gd"
## The editor's help, and the class reference that is made of it. `test_examples.gd` runs the
## reference's examples, and so the help's.

const Classes := preload("res://support/help/classes.gd")
const Reference := preload("res://support/help/reference.gd")


func test_every_class_has_a_summary_and_an_example():
	for page in Classes.pages().values():
		check(page.help.length() > 0 and not page.help.begins_with("[codeblock"), page.name)
		check("[codeblock lang=gdscript]" in page.help, page.name + " has no example")


func test_every_method_property_signal_and_constant_has_help():
	for page in Classes.pages().values():
		check(not page.entries.is_empty(), page.name + " has no members")
		for entry in page.entries:
			check(entry.help != "", "%s.%s has no help" % [page.name, entry.name])


func test_every_link_leads_somewhere_and_every_class_has_a_page():
	check_eq(Reference.new().problems, [])


func test_the_reference_is_up_to_date():
	var files = Reference.new().files
	check_eq(DirAccess.get_files_at(Reference.folder()).size(), files.size(), "files")
	for file in files:
		var written = FileAccess.get_file_as_string(Reference.folder().path_join(file))
		check(written.replace("\r", "") == files[file], file + ": run `cargo xtask reference`")
