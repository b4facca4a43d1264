import { useComputed } from "@preact/signals";
import { OctagonX } from "lucide-preact";
import type { VNode } from "preact";
import { api } from "../api/client";
import { Banner } from "../ui/Banner";
import type { BodyWatch } from "./watch";

const CUT_POWER = "Cut the robot's power if it is moving";

/** It only ever stops, so pressing it twice is safe, and it is never disabled. */
export function EstopButton({ body }: { body: BodyWatch }): VNode {
  return (
    <button
      type="button"
      class="estop"
      aria-label="Emergency stop"
      title="Emergency stop: hold every joint"
      onClick={() => body.requestStop()}
    >
      <OctagonX size={16} /> Stop
    </button>
  );
}

/** It says "held" only once the body has acknowledged the stop. */
function EstopBanner({ body }: { body: BodyWatch }): VNode | null {
  const request = body.stopRequest.value;
  const estop = useComputed(() => body.state.value?.estop).value;
  const held = useComputed(() => body.state.value?.held).value;
  const online = useComputed(() => body.state.value?.online).value;
  if (request?.error) {
    const dismiss = async (): Promise<void> => {
      body.stopRequest.value = undefined;
    };
    const text = `${request.error}. ${CUT_POWER}`;
    return <Banner title="Not confirmed." text={text} button="Dismiss" act={dismiss} />;
  }
  if (!estop) return null;
  const cause = online ? "the body has not acknowledged it" : "the body is offline";
  return (
    <Banner
      title={held ? "Emergency stop." : "Not confirmed."}
      text={held ? "every joint is held" : `the emergency stop is on, but ${cause}. ${CUT_POWER}`}
      button="Release"
      act={() => body.setEstop(false)}
    />
  );
}

/** Whatever keeps the body from moving, with the way out of it. */
export function BodyBanners({ body }: { body: BodyWatch }): VNode {
  const fault = useComputed(() => body.state.value?.fault?.message).value;
  const saveError = body.saveError.value;
  const recover = async (): Promise<void> => {
    await api.POST("/api/bodylink/recover", { params: body.params });
    await body.refresh();
  };
  const dismiss = async (): Promise<void> => {
    body.saveError.value = "";
  };
  return (
    <>
      <EstopBanner body={body} />
      {saveError && (
        <Banner
          title="Not saved."
          text={`a restart may undo this change of the emergency stop: ${saveError}`}
          button="Dismiss"
          act={dismiss}
        />
      )}
      {fault && <Banner title="Body fault." text={fault} button="Recover" act={recover} />}
    </>
  );
}
