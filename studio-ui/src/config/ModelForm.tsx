import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { replaceSettingKeys } from "../api/messages";
import type { Entry } from "../api/types";
import { duration } from "../ui/format";
import { submitting, useAction } from "../ui/hooks";
import { Problem, Segmented } from "../ui/parts";

const PRESETS = {
  Ollama: { LLM_URL: "http://127.0.0.1:11434/v1", LLM_MODEL: "llama3.2" },
  "llama.cpp": { LLM_URL: "http://127.0.0.1:8080/v1", LLM_MODEL: "default" },
  OpenAI: { LLM_URL: "https://api.openai.com/v1", LLM_MODEL: "gpt-4.1-mini" },
  Anthropic: { LLM_URL: "https://api.anthropic.com/v1", LLM_MODEL: "claude-haiku-4-5" },
  Gemini: {
    LLM_URL: "https://generativelanguage.googleapis.com/v1beta/openai",
    LLM_MODEL: "gemini-flash-latest",
  },
};
type Preset = keyof typeof PRESETS;

const FIELDS = { LLM_URL: "Address", LLM_MODEL: "Model", LLM_API_KEY: "API key" };
const FIELD_PHRASES = {
  LLM_URL: "the address",
  LLM_MODEL: "the model",
  LLM_API_KEY: "the API key",
};
type Model = Record<keyof typeof FIELDS, string>;

/**
 * Tries a language model, and makes it the station's, or with `bot` that bot's. It starts with the
 * model in `entries`. A blank key keeps the saved one, which the station sends only to its origin.
 */
export function ModelForm(props: { bot?: string; entries?: Entry[]; onSaved?: () => void }): VNode {
  const { bot, entries, onSaved } = props;
  const getSaved = (key: keyof Model): string =>
    String(entries?.find((entry) => entry.key === key)?.value ?? "");
  const saved = { LLM_URL: getSaved("LLM_URL"), LLM_MODEL: getSaved("LLM_MODEL"), LLM_API_KEY: "" };
  const [preset, setPreset] = useState<Preset>();
  const [draft, setDraft] = useState<Model>();
  const model = draft ?? (saved.LLM_URL ? saved : undefined);
  const hasSavedKey =
    getSaved("LLM_API_KEY") &&
    URL.parse(saved.LLM_URL)?.origin === URL.parse(model?.LLM_URL ?? "")?.origin;
  const keyPlaceholder = hasSavedKey ? "saved: leave blank to keep it" : "if the server needs one";
  const [result, setResult] = useState("");
  const action = useAction();
  const edit = (edited: Model): void => {
    setDraft(edited);
    setResult("");
  };
  const choose = (name: Preset): void => {
    setPreset(name);
    edit({ ...PRESETS[name], LLM_API_KEY: "" });
  };
  const createRequest = (chosen: Model) => ({
    params: { query: { bot } },
    body: { ...chosen, LLM_API_KEY: chosen.LLM_API_KEY.trim() || undefined },
  });
  const test = async (chosen: Model): Promise<void> => {
    setResult("");
    const { reply, firstTokenMs } = await body(
      api.POST("/api/config/test-model", createRequest(chosen)),
    );
    setResult(`It works. First token after ${duration(firstTokenMs)}: “${reply}”`);
  };
  const save = async (chosen: Model): Promise<void> => {
    await test(chosen);
    await api.PATCH("/api/config", createRequest(chosen));
    setDraft(undefined);
    setResult(`Saved. ${chosen.LLM_MODEL} answers from the next turn.`);
    onSaved?.();
  };

  const presets = Object.keys(PRESETS) as Preset[];
  return (
    <div class="stack">
      <Segmented label="Provider" options={presets} value={preset} onChange={choose} />
      {model && (
        <form class="model-form" onSubmit={submitting(() => action.run(() => save(model)))}>
          {(Object.keys(FIELDS) as (keyof Model)[]).map((key) => (
            <label key={key}>
              <span class="hint">{FIELDS[key]}</span>
              <input
                {...(key === "LLM_API_KEY"
                  ? { type: "password", placeholder: keyPlaceholder }
                  : { required: true })}
                autocomplete="off"
                value={model[key]}
                onInput={(event) => edit({ ...model, [key]: event.currentTarget.value })}
              />
            </label>
          ))}
          <div class="row wrap">
            <button
              type="button"
              disabled={action.busy}
              onClick={() => action.run(() => test(model))}
            >
              Test
            </button>
            <button type="submit" class="primary" disabled={action.busy}>
              Test and use
            </button>
            <output>{action.busy ? "Asking the model" : result}</output>
          </div>
        </form>
      )}
      <Problem>{replaceSettingKeys(action.error, FIELD_PHRASES)}</Problem>
    </div>
  );
}
