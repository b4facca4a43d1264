import { Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import { submitting, useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";
import { botName, chooseBot } from "./route";
import { bots, refreshBots } from "./station";

export function BotPicker(): VNode | null {
  if (!bots.value) return null;
  return (
    <div class="row bot-picker">
      <select
        aria-label="Bot"
        value={botName.value}
        onChange={(event) => chooseBot(event.currentTarget.value)}
      >
        {bots.value.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <button
        type="button"
        class="icon"
        popovertarget="new-bot"
        title="New bot"
        aria-label="New bot"
      >
        <Plus size={16} />
      </button>
      <div id="new-bot" popover="auto">
        <h2>New bot</h2>
        <p class="hint">It is virtual until a device connects under its name.</p>
        <NewBot suggested="" />
      </div>
    </div>
  );
}

export function NewBot({ suggested }: { suggested: string }): VNode {
  const [name, setName] = useState(suggested);
  const action = useAction();
  const create = async (): Promise<void> => {
    await api.PATCH("/api/config", { params: { query: { bot: name } }, body: {} });
    await refreshBots();
    chooseBot(name);
  };
  return (
    <form class="stack" onSubmit={submitting(() => action.run(create))}>
      <div class="row">
        <input
          aria-label="The new bot's name"
          placeholder="kitchen"
          required
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={action.busy}>
          Create
        </button>
      </div>
      <Problem>{action.error}</Problem>
    </form>
  );
}
