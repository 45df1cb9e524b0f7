"""The bot's scopes, and what each is for. A test holds manifest.yml against these."""

BOT_SCOPES = {
    "app_mentions:read": "to hear a mention",
    "channels:history": "to read a thread that someone keeps",
    "channels:read": "to see whether a public channel is shared outside, and who is in it",
    "chat:write": "to answer",
    "commands": "for /keystone",
    "files:read": "to keep a snippet that comes with an answer or a note",
    "files:write": "to upload pictures and briefs",
    "groups:history": "to read such a thread in a private channel",
    "groups:read": "to see the same of a private channel",
    "im:history": "to hear a DM, and fetch the replies that it missed",
    "im:read": "to tell a DM with the bot from other conversations",
    "im:write": "to send a DM",
    "mpim:history": "to read a kept thread in a group DM",
    "mpim:read": "to see whether a group DM is shared outside",
    "pins:read": "to read the pinned messages of the channels in slack.pins",
    "reactions:write": "to show that it is working",
    "usergroups:read": "to see who is in the user groups under [access]",
    "users:read": "to tell members from guests and outsiders",
    "users:read.email": "to match a Slack user to their commits",
}
AGENT_SCOPE = "assistant:write"  # only an app with the agent view has it
