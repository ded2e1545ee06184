# Paste this at https://api.slack.com/apps under Create New App, From a manifest.
# docs/how-to/connect-slack.md has the steps.
# It uses Socket Mode, which needs no public URL.
display_information:
  name: Stellwerk
  description: An AI agent that answers in direct messages and threads.
features:
  bot_user:
    display_name: Stellwerk
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  # For the agent status and its Stop button. If your workspace refuses it, remove it together with
  # assistant:write and agent_session_stopped; all else still works.
  agent_view:
    agent_description: Ask me here, or mention me in a channel. An AI writes my answers.
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - assistant:write
      - channels:history
      - channels:read
      - chat:write
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - mpim:history
      - mpim:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - agent_session_stopped
      - app_home_opened
      - app_mention
      - app_uninstalled
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - tokens_revoked
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  token_rotation_enabled: false
