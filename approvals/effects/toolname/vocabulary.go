package toolname

import "strings"

// Verb is what a card's headline can lead with.
type Verb string

// The verbs. Each stands for several words of tools' names.
const (
	Look      Verb = "read"
	Create    Verb = "create"
	Update    Verb = "update"
	Write     Verb = "write"
	Move      Verb = "move"
	Send      Verb = "send"
	Start     Verb = "start"
	Stop      Verb = "stop"
	Restart   Verb = "restart"
	Scale     Verb = "scale"
	Apply     Verb = "apply"
	Install   Verb = "install"
	Uninstall Verb = "uninstall"
	Commit    Verb = "commit"
	Push      Verb = "push"
	Delete    Verb = "delete"
	Discard   Verb = "discard"
	Run       Verb = "run"
	// Other acts in a way that no verb above says truly, such as merge or approve. Show the name itself.
	Other Verb = "other"
)

// use says when a word counts as a verb.
type use uint8

const (
	always          use = iota
	nounAfterReader     // run_job, but get_run
	alsoNoun            // commit_files, but list_commit_files and commit_read
)

type meaning struct {
	verb   Verb
	effect Effect
	use    use
}

var verbs = func() map[string]meaning {
	all := map[string]meaning{}
	for m, words := range map[meaning]string{
		{Look, Read, always}: `read get list ls search find query describe show view lookup fetch inspect grep glob cat count
			retrieve compare explain browse`,
		{Look, Read, alsoNoun}: `status stat stats info tree diff log logs history top whoami metrics details summary snapshot
			screenshot blame schema health version check messages replies`,

		{Delete, Destroy, always}:          `delete del remove rm rmdir unlink destroy purge erase wipe prune drop truncate terminate expunge`,
		{Delete, Destroy, nounAfterReader}: `trash`,
		{Discard, Destroy, always}:         `discard clear flush reset revoke evict clean cleanup`,
		{Uninstall, Destroy, always}:       `uninstall`,
		{Create, Change, always}:           `create add insert append make mkdir generate register provision`,
		{Create, Change, nounAfterReader}:  `new fork clone duplicate copy cp`,
		{Write, Change, always}:            `write overwrite rewrite put upsert save`,
		{Update, Change, always}:           `edit modify replace`,
		{Update, Change, nounAfterReader}:  `update set patch change`,
		{Move, Change, always}:             `move mv rename`,
		{Send, Change, always}:             `send publish upload submit notify`,
		{Send, Change, nounAfterReader}:    `post reply forward`,
		{Start, Change, nounAfterReader}:   `start trigger launch dispatch resume`,
		{Stop, Change, always}:             `kill shutdown`,
		{Stop, Change, nounAfterReader}:    `stop pause`,
		{Restart, Change, always}:          `restart reboot`,
		{Scale, Change, nounAfterReader}:   `scale`,
		{Apply, Change, nounAfterReader}:   `apply deploy`,
		{Install, Change, nounAfterReader}: `install upgrade`,
		{Commit, Change, alsoNoun}:         `commit`,
		{Push, Change, nounAfterReader}:    `push`,
		{Run, Unknown, always}:             `exec execute eval evaluate invoke spawn sudo`,
		{Run, Unknown, nounAfterReader}:    `run call command cmd shell bash sh zsh powershell ssh script`,
		{Other, Change, alsoNoun}:          `merge request comment label tag release rollout stash`,
		{Other, Change, nounAfterReader}: `open close mark star pin lock block follow watch share invite import export sync
			archive transfer refund charge grant schedule silence checkout switch init refresh attach join leave rollback
			restore use select`,
		{Other, Change, always}: `approve reject assign unassign enable disable toggle cancel dismiss resolve unresolve reopen
			rerun retry manage reprioritize reorder revert rebase chmod chown download pay subscribe unsubscribe unstar unpin
			unlock unblock unfollow unarchive unset mute unmute acknowledge ack accept decline convert rotate renew promote
			drain cordon uncordon activate deactivate suspend increment pop dequeue consume click press fill drag navigate`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = m
		}
	}
	return all
}()

var (
	joiners      = setOf("and,or,then")
	prepositions = setOf("to,from,as,into,in,on")
	addressWords = setOf("url,urls,uri,http,web,webpage,website")

	// A secret-scanning alert counts too: it quotes the secret that was found.
	secretWords = setOf("env,envs,dotenv,printenv,secret,secrets,credential,credentials,creds,password,passwords,passwd," +
		"token,tokens,apikey,apikeys,kubeconfig,cookie,cookies,dsn,dsns,keychain")
	secretPairs = setOf("api key,access key,private key,ssh key,account key,signing key,publishable key,anon key," +
		"environment variable,environment var,connection string,connection uri,configuration view,storage state")
	// aboutSecrets follow a secret's word in a name that reads none: get_token_usage.
	aboutSecrets = setOf("usage,count,policy,price,balance")
)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.SplitSeq(list, ",") {
		set[word] = true
	}
	return set
}
