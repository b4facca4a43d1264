import { SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { type Call, toCurl } from "../api/call";
import { health } from "../studio/station";
import { CopyButton } from "../ui/CopyButton";

/** The `curl` command that sends `call` to this page's station. */
export function formatCurl(call: Call): string {
  return toCurl(call, location.origin, health.value?.tokenRequired);
}

export function CopyCurl({ name, call }: { name: string; call: Call }): VNode {
  const text = (): string => formatCurl(call);
  return <CopyButton icon={SquareTerminal} label={`Copy as curl: ${name}`} text={text} />;
}
