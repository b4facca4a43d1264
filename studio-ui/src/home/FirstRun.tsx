import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ModelForm } from "../config/ModelForm";
import type { Bot } from "../studio/bot";
import { Card, IconButton } from "../ui/parts";

const DISMISSED = "model-card-dismissed";

/** Offers a better model for as long as the built-in one answers. */
export function FirstRun({ bot }: { bot: Bot }): VNode | null {
  const [dismissed, setDismissed] = useState(localStorage.getItem(DISMISSED) !== null);
  if (dismissed || bot.setting("LLM_URL")?.value !== "") return null;
  const dismiss = (): void => {
    localStorage.setItem(DISMISSED, "true");
    setDismissed(true);
  };
  return (
    <Card
      title="Connect a better model"
      class="first-run"
      actions={<IconButton icon={X} label="Not now" onClick={dismiss} />}
    >
      <p class="hint">
        The built-in one is small. Any OpenAI-compatible server can take its place.
      </p>
      <ModelForm />
    </Card>
  );
}
