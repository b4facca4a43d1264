import "./privacy.css";
import type { VNode } from "preact";
import type { Schemas } from "../api/types";
import { erasedWords } from "./erased";

/** Lists what an erasure would remove. */
export function ErasurePreview({ erased }: { erased: Schemas["Erased"] }): VNode {
  const groups = Object.entries({
    "What was said": erased.preview?.utterances ?? [],
    Memories: erased.preview?.memories ?? [],
    "Later replies that lose a sentence": erased.preview?.replies ?? [],
    "Damaged takes, which have to be deleted by hand": erased.unreadableTakes,
  }).filter(([, texts]) => texts.length > 0);
  return (
    <section class="erasure-preview" aria-label="What would go">
      <p>This would remove {erasedWords(erased)}.</p>
      {groups.map(([title, texts]) => (
        <div key={title}>
          <strong>{title}</strong>
          <ul>
            {texts.map((text, index) => (
              <li key={index}>{text}</li>
            ))}
          </ul>
        </div>
      ))}
    </section>
  );
}
