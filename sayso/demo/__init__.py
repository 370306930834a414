"""`sayso serve --demo`: throwaway state, people in every role, and agents that only pretend."""
