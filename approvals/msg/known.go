package msg

// What a call does, as its preview tells. An element is its role and name on the page.
var (
	DoDeleteFiles   = define2[int, string]("do_delete_files", "Delete {1} file under {2}", "Delete {1} files under {2}")
	DoCommitStaged  = define2[int, Message]("do_commit_staged", "Commit {1} staged file: {2}", "Commit {1} staged files: {2}")
	DoObject        = define1[string]("do_object", "{1}") // what a tool's name says that it acts on, such as a pull request
	DoRequest       = define1[Message]("do_request", "Send a request to {1}")
	DoPathsUnder    = define2[int, string]("do_paths_under", "{1} paths under {2}")
	DoCommitNothing = define("do_commit_nothing", "Commit with nothing staged")
	DoClick         = define2[Message, string]("do_click", "Click {1} on {2}")
	DoTypeInto      = define2[Message, string]("do_type_into", "Type into {1} on {2}")
	DoSelectIn      = define2[Message, string]("do_select_in", "Select in {1} on {2}")
	DoHover         = define2[Message, string]("do_hover", "Hover over {1} on {2}")
	DoDrag          = define2[Message, string]("do_drag", "Drag between {1} on {2}")
	DoDropOn        = define2[Message, string]("do_drop_on", "Drop onto {1} on {2}")
	DoPress         = define2[string, string]("do_press", "Press {1} on {2}")
)

// The previews of known servers.
var (
	NothingStaged = define("nothing_staged", "Nothing is staged.")
	OnPage        = define2[string, string]("on_page", "Page: {1}\nAddress: {2}")
	PageElement   = define2[Message, string]("page_element", "{1}\nElement: {2}")
	NoSuchElement = define2[string, string]("no_such_element", "I cannot find the element {1} on {2}")
	NotAReference = define2[string, string]("not_a_reference", "{1} is a selector, so I cannot tell which element of {2} it means")
)
