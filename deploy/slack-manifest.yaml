# Paste this at https://api.slack.com/apps: Create New App, From a manifest.
display_information:
  name: nodbot
  description: An AI agent that asks before it acts.
  background_color: "#1f2937"
features:
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: nodbot
    always_online: true
  slash_commands:
    - command: /mcp # for another name, set SLACK_COMMAND to match
      description: See and set what the agent may do
      usage_hint: list | allow TOOL --once | pending | audit | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - im:history
      - im:write
      - reactions:write
      - usergroups:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
