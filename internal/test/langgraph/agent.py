"""The agent of agent.toml, as a user of LangChain would write it."""

import asyncio
import json
import os

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langchain_openai import ChatOpenAI


@tool
async def look(n: int) -> str:
    """Looks."""
    return json.dumps({"n": n}, separators=(",", ":"))


@tool
async def hold() -> str:
    """Takes a minute."""
    await asyncio.sleep(60)
    return "held"


@tool
async def pay(n: int) -> str:
    """Pays."""
    return "paid"


model = ChatOpenAI(model="test", base_url=os.environ["MODEL_URL"], api_key="none", streaming=True, stream_usage=True)
approvals = HumanInTheLoopMiddleware({"pay": {"allowed_decisions": ["approve", "edit", "reject"]}})
graph = create_agent(model, [look, hold, pay], middleware=[approvals])
