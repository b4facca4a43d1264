import type { VNode } from "preact";
import type { Report } from "../api/types";
import { heardAndUnheard } from "./labels";

/** A reply, with the words that were never played struck out. */
export function Reply({ report }: { report: Report }): VNode {
  const [heard, unheard] = heardAndUnheard(report);
  return (
    <>
      {heard}
      {/^\s/.test(unheard) && " "}
      {unheard && <s title="Never played">{unheard.trimStart()}</s>}
    </>
  );
}
