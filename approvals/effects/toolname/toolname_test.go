package toolname

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Every tool here claims to be read-only.
var names = map[string]string{
	"[read]": `get_issue issue_read pull_request_read commit_read list_merge_requests get_workflow_run list_status_updates
		pods_list pods_log nodes_top resources_get kubectl_describe query_prometheus list_loki_label_names search_dashboards
		whoami find_releases list_schemas explain_query browser_snapshot browser_take_screenshot browser_console_messages
		conversations_history slack_list_channels getJiraIssue directory_tree read_text_file git_status git_diff_staged
		web_search get_token_usage list_environments list_starred_repositories`,
	"[change]": `create_issue issue_write mark_all_notifications_read mark_read add_item_to_list set_status update_view
		get_or_create_user search_and_replace find_and_merge star_list commit_files git_checkout browser_click
		request_review actions_trigger resources_scale set_secret download_log archive_list`,
	"[destroy]":        `delete_file pods_delete dropTable list_and_delete git_reset clear_history create_or_delete delete_secret`,
	"[secret]":         `get-env printenv_show read_secret list_api_keys get_environment get_secret_scanning_alert find_dsns configuration_view`,
	"[change secret]":  `create_access_token`,
	"[unknown secret]": `printenv credentials`,
	"[unknown]": `run_query execute_sql pods_exec browser_evaluate frobnicate find_and_frobnicate flag_as_read fetch read_url
		web_fetch http_get 读取 _`,
}

func TestEffects(t *testing.T) {
	for want, list := range names {
		for name := range strings.FieldsSeq(list) {
			if got := fmt.Sprint(Judge(name, true).Effects); got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
			if slices.Contains(Judge(name, false).Effects, Read) {
				t.Errorf("%s is read without its hint", name)
			}
		}
	}
}

func TestWordsForAHeadline(t *testing.T) {
	for name, want := range map[string]string{
		"pods_delete": "delete: pods", "createPullRequest": "create: pull request", "label_write": "write: label",
		"merge_pull_request": "other: pull request", "getHTTPHeaders": "read: http headers", "frobnicate_IDs": ": frobnicate ids",
	} {
		if m := Judge(name, false); string(m.Verb)+": "+m.Object != want {
			t.Errorf("%s gives %+v, want %s", name, m, want)
		}
	}
}
