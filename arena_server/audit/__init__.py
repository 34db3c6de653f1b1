"""The boundary audit: does the agent's route through a page keep the protections that the person's route has?"""
