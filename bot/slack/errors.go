package slack

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// credential is a token as the operator knows it.
type credential struct{ variable, fix string }

var (
	botToken = credential{"SLACK_BOT_TOKEN", "copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page"}
	appToken = credential{"SLACK_APP_TOKEN", "generate an app-level token (xapp-…) with the scope connections:write on the app's Basic Information page"}
)

// refusal returns an error if err says that Slack does not accept the token, and otherwise nil.
func (c credential) refusal(err error) error {
	switch code := errorCode(err); code {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type", "missing_scope":
		return &chat.RefusedError{Cause: msg.Text(fmt.Sprintf("Slack refused %s (%s); %s", c.variable, code, c.fix))}
	}
	return nil
}

const (
	fixInvite  = "the bot is not in that channel; invite it there with /invite"
	fixContent = "Slack does not accept this content; ask for something shorter or simpler"
	fixPosting = "the bot may not post there; ask a workspace admin to allow it, or use another channel"
	fixUpload  = "this workspace allows no file of that type or size; ask a workspace admin to allow it"
	fixUser    = "Slack knows no active person with that id; check it with /mcp whoami"
)

// refusals explains the error codes that a retry cannot cure.
var refusals = map[string]string{
	"not_in_channel":                      fixInvite,
	"channel_not_found":                   "the channel does not exist, or is private; check its id, and invite the bot there with /invite",
	"is_archived":                         "the channel is archived; unarchive it, or use another",
	"user_not_in_channel":                 "that person is not in the channel; they can join it, or write to the bot directly",
	"user_not_found":                      fixUser,
	"user_disabled":                       fixUser,
	"user_not_visible":                    fixUser,
	"cannot_dm_bot":                       fixUser,
	"messages_tab_disabled":               "the app takes no direct messages; turn on the Messages tab on its App Home page",
	"cannot_reply_to_message":             "that message cannot have a thread; ask again in a new message",
	"thread_not_found":                    "the thread was deleted; ask again in a new message",
	"no_such_subteam":                     "there is no such user group; use its id, which starts with S",
	"file_not_found":                      "the file is gone or hidden from the bot; attach it again",
	"file_deleted":                        "the file was deleted; attach it again",
	"file_uploads_disabled":               "this workspace allows no uploads; ask a workspace admin to allow them",
	"storage_limit_reached":               "the workspace's file storage is full; delete some files",
	"file_type_not_allowed":               fixUpload,
	"file_upload_size_restricted":         fixUpload,
	"file_uploads_except_images_disabled": fixUpload,
	"ekm_access_denied":                   fixPosting,
	"no_permission":                       fixPosting,
	"access_denied":                       fixPosting,
	"invalid_blocks":                      fixContent,
	"invalid_blocks_format":               fixContent,
	"invalid_arguments":                   fixContent,
	"msg_blocks_too_long":                 fixContent,
	"msg_too_long":                        fixContent,
	"no_text":                             fixContent,
}

var goneCodes = []string{"message_not_found", "cant_update_message", "edit_window_closed"}

// passingCodes are the faults on Slack's side.
var passingCodes = []string{
	"internal_error", "fatal_error", "service_unavailable", "request_timeout", "unknown_error",
	"org_login_required", "team_added_to_org", "message_limit_exceeded",
}

// explainPost takes a code that it does not know for a refusal, since a post that is retried holds up all behind it.
func (p *Platform) explainPost(err error) error {
	explained := p.explain(err)
	_, unknown := errors.AsType[*faultError](explained)
	if code := errorCode(err); code != "" && !slices.Contains(passingCodes, code) && (unknown || errors.Is(explained, chat.ErrGone)) {
		return &chat.RefusedError{Cause: msg.Text(fmt.Sprintf("Slack refused (%s): look that code up in Slack's API reference, or ask a workspace admin", rich.Cut(p.scrub(code), 100)))}
	}
	return explained
}

func errorCode(err error) string {
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	return response.Err
}

// explain turns the library's error into one of package chat's, free of secrets.
func (p *Platform) explain(err error) error {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &chat.RateLimitError{RetryAfter: max(limited.RetryAfter, time.Second)}
	}
	status, _ := errors.AsType[slack.StatusCodeError](err)
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	code := response.Err
	refused := func(why string) error {
		return &chat.RefusedError{Cause: msg.Text(p.scrub(fmt.Sprintf("Slack refused (%s): %s", code, why)))}
	}
	switch {
	case status.Code == http.StatusTooManyRequests, code == "ratelimited", code == "rate_limited":
		return &chat.RateLimitError{RetryAfter: 5 * time.Second}
	case slices.Contains(goneCodes, code):
		return fmt.Errorf("%w (%s)", chat.ErrGone, code)
	case code == "missing_scope":
		return refused("the app lacks the scope " + response.Needed + "; " + fixScopes)
	case strings.HasPrefix(code, "restricted_action"):
		return refused(fixPosting)
	case refusals[code] != "":
		return refused(refusals[code])
	}
	if refusal := botToken.refusal(err); refusal != nil {
		return refusal
	}
	// The URL of a socket, an upload or a response is itself a credential.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return &faultError{text: "the request to Slack failed: " + p.scrub(err.Error()), cause: err}
}

// faultError is a failure that may pass.
type faultError struct {
	text  string
	cause error
}

func (e *faultError) Error() string { return e.text }

// Is stands in for Unwrap, which would hand out the unscrubbed text.
func (e *faultError) Is(target error) bool { return errors.Is(e.cause, target) }

func (p *Platform) scrub(text string) string {
	for _, secret := range []string{p.opts.BotToken, p.opts.AppToken, p.opts.SigningSecret} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
