import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../../api/client";
import { linkTo } from "../../studio/links";
import { submitting, useAction } from "../../ui/hooks";
import { Problem } from "../../ui/parts";

/** Saves the last `windowMs`, or without it the last capture, and opens the take. */
export function SaveTake(props: {
  bot: string;
  windowMs?: number;
  children?: ComponentChildren;
}): VNode {
  const { bot, windowMs } = props;
  const [name, setName] = useState("");
  const action = useAction();
  const save = async (): Promise<void> => {
    const request = { params: { query: { bot } }, body: { name, windowMs } };
    const take = await body(api.POST("/api/perception/takes/save", request));
    location.hash = linkTo("perception", { take: take.name });
  };
  return (
    <form class="stack save-take" onSubmit={submitting(() => action.run(save))}>
      <div class="row wrap">
        {props.children}
        <input
          class="grow"
          aria-label="The take's name"
          placeholder="A name, such as noisy kitchen"
          required
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={action.busy}>
          Save as a take
        </button>
      </div>
      <Problem>{action.error}</Problem>
    </form>
  );
}
