package config

import (
	"encoding/json"
	"maps"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

// shape is a JSON Schema.
type shape map[string]any

// keyShapes are an object's keys.
type keyShapes map[string]shape

func (s shape) with(key string, value any) shape {
	s = maps.Clone(s)
	s[key] = value
	return s
}

func (s shape) about(text string) shape { return s.with("description", text) }

func typed(types ...string) shape { return shape{"type": types} }

func either(shapes ...shape) shape { return shape{"anyOf": shapes} }

func ref(name string) shape { return shape{"$ref": "#/definitions/" + name} }

// object may also be empty, as a section is whose lines are commented out.
func object(keys keyShapes) shape {
	return typed("object", "null").with("properties", keys).with("additionalProperties", false)
}

func mapOf(value shape) shape { return typed("object", "null").with("additionalProperties", value) }

func listOf(item shape) shape { return either(typed("array", "null").with("items", item), item) }

func oneOfWords(words ...string) shape { return either(shape{"enum": words}, ref("variable")) }

// Schema describes the config to editors, in its usual spelling. The loader takes other
// letter cases too, and checks what a schema cannot, such as whether a role exists.
func Schema() []byte {
	text, texts, flag, count, duration := ref("text"), ref("texts"), ref("flag"), ref("count"), ref("duration")
	spend := object(keyShapes{"tokens": count, "cost": ref("amount")})
	root := object(keyShapes{
		"chats":      texts.about("Where the bot works, such as slack:C0123 or telegram:-100123. /mcp whoami shows the id."),
		"people":     mapOf(object(keyShapes{"role": ref("role"), "ids": texts.about("Such as slack:U0123 or telegram:123456.")})).about("By name. Anyone else is a guest."),
		"guests":     oneOfWords("allow", "ignore").about("Whether people who are not listed get an answer."),
		"mcpServers": mapOf(serverShape()).about("By name. Each has exactly one of builtin, command and url."),
		"policy":     policyShape(),
		"timezone":   text.about("An IANA name, for hours, budgets and schedules."),
		"model":      either(modelShape(), text).about("The model's name, or its settings."),
		"context": object(keyShapes{"max_result_chars": count, "max_tools": count, "max_history_chars": count,
			"summarize": flag.about("Condense a long result instead of cutting it.")}).about("How much the model is shown."),
		"console": object(keyShapes{"enabled": flag, "url": text.about("Where browsers reach the bot.")}).about("The web console. It needs NODBOT_HTTP_ADDR."),
		"clients": mapOf(object(keyShapes{"token": text.about("At least 16 characters."), "role": ref("role"), "chat": text.about("Where its cards go."), "rate": ref("limit")}).
			with("required", []string{"token"})).about("Other agents, let in through the gateway and the hook."),
		"schedules": listOf(object(keyShapes{"cron": text.about("Minute, hour, day, month and weekday."), "timezone": text, "chat": text, "role": ref("role"),
			"command": text.about("A command whose reply is posted."), "prompt": text.about("A task for the agent.")}).with("required", []string{"cron", "chat"})),
		"audit": object(keyShapes{"file": text.about("Also write the log here, as JSON Lines.")}),
		"retention": object(keyShapes{"calls": duration, "events": duration, "sessions": duration, "every": duration,
			"audit": text.about("A duration, or forever.")}).about("How long records are kept."),
		"pace_chats": flag.about("Keep to the platforms' limits on sending."),
	})
	maps.Copy(root, shape{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "nodbot.yaml",
		"patternProperties": keyShapes{`^(x-|\$schema$)`: {}},
		"definitions": keyShapes{
			"variable":   typed("string").with("pattern", `\$\{`),
			"text":       typed("string", "number", "boolean"),
			"texts":      listOf(text),
			"flag":       either(typed("boolean"), ref("variable")),
			"count":      either(typed("integer").with("minimum", 0), ref("variable")),
			"amount":     either(typed("number").with("minimum", 0), ref("variable")),
			"duration":   typed("string").with("examples", []string{"30s", "10m", "1h30m", "7d"}),
			"limit":      typed("string").with("examples", []string{"5/10m", "100/day", "none"}),
			"role":       typed("string").with("examples", builtInRoles).about("A built-in role, or one under policy.roles."),
			"budget":     object(keyShapes{"daily": spend, "monthly": spend}),
			"conditions": mapOf(ref("matcher")),
			"matcher": either(typed("string", "number", "boolean", "array"), object(keyShapes{
				"any": flag, "equals": {}, "one_of": {}, "not": ref("matcher"), "max": either(typed("number"), ref("variable")),
				"glob": texts, "regex": texts.about("The whole value, in RE2 syntax."), "under": texts.about("A folder."), "host": texts.about("A URL's host."),
			})),
		},
	})
	data, _ := json.MarshalIndent(root, "", "  ") // it holds only maps, lists and plain values
	return append(data, '\n')
}

func serverShape() shape {
	text, texts, flag, count, duration := ref("text"), ref("texts"), ref("flag"), ref("count"), ref("duration")
	transport := oneOfWords("stdio", "local", "http", "streamable-http", "streamableHttp", "streamable_http", "remote", "sse", "ws", "websocket")
	settings := mapOf(typed("string", "number", "boolean", "null"))
	return object(keyShapes{
		"enabled": flag.about("Only an enabled server is ever started."), "disabled": flag,
		"builtin": oneOfWords("files").about("The built-in files server."), "root": text.about("The folder that it serves."), "read_only": flag,
		"command": text.about("A program on stdio, without its arguments."), "args": texts, "env": settings, "cwd": text,
		"url": text.about("A remote server."), "serverUrl": text, "httpUrl": text, "headers": settings, "type": transport, "transportType": transport,
		"mode":               oneOfWords("debug", "trusted").about("Required of an enabled remote server. debug: never auto, and only where an owner turns a tool on."),
		"oauth":              object(keyShapes{"client_id": text, "client_secret": text, "scopes": texts}).about("For nodbot login."),
		"on_auth_error":      texts.about("A command that prints a new token."),
		"protocol_version":   oneOfWords(protocol.ValidProtocolVersions...),
		"roots":              texts.about("Folders that every path argument must be in."),
		"exclude":            texts.about("Globs of paths that are refused."),
		"path_args":          texts.about("More arguments that hold paths."),
		"must_confirm":       texts.about("Tools that always get a card."),
		"description_policy": oneOfWords("full", "brief"),
		"label":              text.about("Shown on cards, such as PROD."),
		"preview": either(oneOfWords("server-filesystem"), mapOf(object(keyShapes{"dry_run": text, "read": text, "or_read": text, "args": mapOf(text), "content": text}))).
			about("How a card learns what a call would do."),
		"connect_timeout": duration, "start_timeout": duration, "request_timeout": duration, "heartbeat_interval": duration, "idle_timeout": duration,
		"concurrent_calls": count, "reconnect_max_retries": count,
	})
}

func policyShape() shape {
	text, texts, flag, count, duration := ref("text"), ref("texts"), ref("flag"), ref("count"), ref("duration")
	rule := object(keyShapes{
		"match": texts.about("Tools, as server_tool or globs."), "level": oneOfWords("off", "manual", "auto", "blocked"),
		"when":  ref("conditions").about("Chooses the rule, by argument. Other arguments are ignored."),
		"args":  ref("conditions").about("What an auto call must keep to. An argument that is not listed means a card."),
		"hours": texts.about("Such as mon-fri 09:00-18:00."), "timezone": text,
		"limit": ref("limit").about("Auto calls per session and tool."), "risk": oneOfWords("low", "medium", "high"),
		"cost": ref("amount"), "untrusted_output": flag, "timeout": duration, "request_timeout": duration,
		"approvals": count, "self_approval": flag, "approvers": texts.about("People, roles and user groups."),
		"break_glass": flag.about("An owner may pass the quorum alone, with a reason."),
		"route":       texts.about("Chats that get the card, or approvers."), "notify": texts.about("Whom the card mentions."),
		"remind": duration.about("How long before expiry to remind."), "escalate": texts.about("Whom else the reminder mentions."),
	}).with("required", []string{"match", "level"})
	return object(keyShapes{
		"timeout":        duration.about("How long a card waits. Unanswered, it is a no."),
		"on_reject":      oneOfWords("session", "turn").about("How long a Reject holds."),
		"max_unattended": count.about("Auto calls in a row before a card."),
		"approval_chat":  text.about("Gets the cards that cannot be decided in a direct message."),
		"args_dir":       text.about("Where --args-file may read."),
		"rate":           ref("limit").about("Requests per person."),
		"budgets":        object(keyShapes{"person": ref("budget"), "chat": ref("budget")}),
		"roles":          mapOf(object(keyShapes{"like": oneOfWords(builtInRoles...), "permanently_allowed": texts, "require_approval": texts, "forever_blocked": texts})),
		"tools":          listOf(rule).about("The first rule that holds wins. With none, a tool is off."),
	})
}

func modelShape() shape {
	text, count := ref("text"), ref("count")
	return object(keyShapes{
		"api": oneOfWords("openai", "anthropic", "responses"), "name": text, "base_url": text, "key": text, "headers": mapOf(text),
		"extra":         mapOf(shape{}).about("Added to each request's body. null removes a field."),
		"system_prompt": text.about("May use {{speaker}} and {{time}}."),
		"max_steps":     count, "max_tokens": count, "timeout": ref("duration"),
		"price": object(keyShapes{"input": ref("amount"), "output": ref("amount")}).about("Per million tokens, for budgets."),
	})
}
