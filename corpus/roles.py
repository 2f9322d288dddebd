"""The roles in a chatbot's log that nobody speaks: its instructions, and its traffic with tools."""

PROMPT_ROLES = ("system", "developer")
TOOL_ROLES = ("tool", "function", "function_call", "tool_call", "tool_response", "observation", "ipython")
UNSPOKEN_ROLES = frozenset(PROMPT_ROLES + TOOL_ROLES)
