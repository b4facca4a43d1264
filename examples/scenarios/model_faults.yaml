# yaml-language-server: $schema=../../docs/scenario.schema.json
about: However the model fails, the person is told, and the next turn works.
settings: {CONV_THINK_TIMEOUT_MS: 3000}
steps:
  - say: Hello.
  - reply: {fail: temporary}
  - expect: [error:llm, llm:request attempt=2]
  - reply: Hello there.
  - expect: turn:end:done
  - never: {says: sorry}

  - say: How are you?
  - reply: {fail: permanent}
  - expect: {event: turn:end:failed, says: sorry}

  - say: Are you there?
  - reply: {fail: hang}
  - expect: {event: error:llm, after: 2s, within: 3500ms}
  - expect: {says: sorry}

  - say: And now?
  - reply: Here I am.
  - expect: {says: here I am}
