# Paste this at https://api.slack.com/apps under "Create New App", "From a manifest".
# It is set for Socket Mode. For HTTP, see docs/slack.md.
display_information:
  name: Keystone
  description: If this person leaves, what breaks, and who steps in?
  background_color: "#1f3a5f"
features:
  # No agent_view: Slack shuts guests out of an app that has it. See docs/slack.md.
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Keystone
    always_online: true
  shortcuts:
    - name: Keep this thread
      type: message
      callback_id: keep_thread
      description: Lets Keystone quote it when someone asks why
  slash_commands:
    - command: /keystone
      description: Who knows what, what would break, and who steps in
      usage_hint: whatif PERSON | who TOPIC | risk | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - im:write
      - mpim:history
      - mpim:read
      - pins:read
      - reactions:write
      - usergroups:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
