# yaml-language-server: $schema=../../docs/scenario.schema.json
about: "A spoken conversation: a wake, a follow-up, an interruption, and silence."
never: error:*
steps:
  - voice: Hey Orbit, what is the capital of France?
  - expect: {verdict: turn:start, within: 2s}
  - reply: It is Paris.
  - expect: [{says: it is Paris}, conv:followup]

  # The name is not needed again.
  - voice: Tell me more about it.
  - expect: {verdict: turn:start, prompt: It is Paris. Tell me more}
  - reply: >-
      Paris lies on the Seine, and people have lived there for two thousand years. It has many
      museums, many bridges, and one very famous tower.
  - expect: conv:speaking
  - wait: 2s

  # Words over the reply lower it, cut it, and become the next turn.
  - voice: How many people live there today?
  - expect: [barge:hold, turn:start, turn:end:interrupted, {prompt: interrupted}]
  - reply: About two million.
  - expect: {says: two million}
  - expect: {event: conv:idle, after: 7s, within: 9s}

  - voice: I think I will make some tea.
  - expect: {verdict: skip:not-addressed}
