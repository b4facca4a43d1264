import { Check, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./parts";

const CONFIRM_MS = 1500;

export function CopyButton(props: { icon: LucideIcon; label: string; text: () => string }): VNode {
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(props.text());
      setCopied(true);
      setTimeout(() => setCopied(false), CONFIRM_MS);
    } catch {
      // Over plain HTTP a page has no clipboard.
      prompt(props.label, props.text());
    }
  };
  return <IconButton icon={copied ? Check : props.icon} label={props.label} onClick={copy} />;
}
