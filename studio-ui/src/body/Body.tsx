import "./body.css";
import { Bone } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body as bodyOf } from "../api/client";
import type { Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import { linkTo } from "../studio/links";
import { duration } from "../ui/format";
import { useAction } from "../ui/hooks";
import { OUTPUT_TONES } from "../ui/labels";
import { Await, Card, Chip, Facts, Placeholder, Problem } from "../ui/parts";
import { Joint } from "./Joint";
import type { BodyState, BodyWatch } from "./watch";

const HOLDERS: Record<Schemas["Holder"], string> = {
  idle: "Idle motion",
  brain: "The brain",
  console: "The console",
  estop: "The emergency stop",
};
const OUTPUTS: Record<Schemas["Output"], string> = {
  device: "",
  virtual: "This body is simulated, because the bot has never had a real one.",
  offline: "The body is not connected. These are its last known positions.",
};

type Props = { body: BodyWatch; state: BodyState };

export function Body({ bot: { body } }: { bot: Bot }): VNode {
  const loaded = {
    data: body.state.value,
    error: body.problem.value,
    reload: () => body.refresh(),
  };
  return (
    <main class="page">
      <Await loaded={loaded} what="the body">
        {(state) => (
          <>
            <Joints body={body} state={state} />
            <div class="pair">
              <Gestures body={body} state={state} />
              <Status body={body} state={state} />
            </div>
          </>
        )}
      </Await>
    </main>
  );
}

function isHeld({ online, estop, fault }: BodyState): boolean {
  return !online || estop || Boolean(fault);
}

function Joints({ body, state }: Props): VNode {
  const parts = Object.entries(state.parts);
  return (
    <Card title="Joints" actions={<Chip tone={OUTPUT_TONES[state.output]}>{state.output}</Chip>}>
      {OUTPUTS[state.output] && <p class="hint">{OUTPUTS[state.output]}</p>}
      {parts.map(([name, part]) => (
        <Joint key={name} body={body} name={name} part={part} held={isHeld(state)} />
      ))}
      {parts.length === 0 && (
        <Placeholder icon={Bone} title="This body has no joints">
          <p>
            They come from its peer's greeting, or from{" "}
            <a href={linkTo("config", { key: "BODY_PROFILE" })}>its profile</a>.
          </p>
        </Placeholder>
      )}
    </Card>
  );
}

function Gestures({ body: { params }, state }: Props): VNode {
  const action = useAction();
  const play = (gesture: string): Promise<void> =>
    action.run(() => api.POST("/api/bodylink/play", { params, body: { gesture } }));
  return (
    <Card title="Gestures">
      <fieldset class="row wrap" disabled={isHeld(state)}>
        {state.gestures.map((gesture) => (
          <button key={gesture} type="button" onClick={() => play(gesture)}>
            {gesture}
          </button>
        ))}
      </fieldset>
      {state.gestures.length === 0 && <p class="hint">This body has none.</p>}
      <Problem>{action.error}</Problem>
    </Card>
  );
}

function Status({ body: { params }, state: { lease, fault } }: Props): VNode {
  const [health, setHealth] = useState<Schemas["LinkHealth"]>();
  const action = useAction();
  const check = async (): Promise<void> =>
    setHealth(await bodyOf(api.GET("/api/bodylink/health-check", { params })));
  const checkButton = (
    <button type="button" disabled={action.busy} onClick={() => action.run(check)}>
      Check the link
    </button>
  );
  return (
    <Card title="Status" actions={checkButton}>
      <Facts
        of={{
          "Controlled by": lease.holder
            ? `${HOLDERS[lease.holder]} (priority ${lease.priority})`
            : "Nobody",
          Fault: fault ? `${fault.kind}: ${fault.message}` : "None",
          Link: health && linkText(health),
        }}
      />
      <Problem>{action.error}</Problem>
    </Card>
  );
}

function linkText({ output, sent, lost, rttMs }: Schemas["LinkHealth"]): string {
  if (sent === 0) return `None to measure: the body is ${output}`;
  const trip = rttMs == null ? "" : `, ${rttMs < 1 ? "under 1 ms" : duration(rttMs)} round trip`;
  return `${lost} of ${sent} pings lost${trip}`;
}
