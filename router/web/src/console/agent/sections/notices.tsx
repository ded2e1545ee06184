import { useState } from "preact/hooks";
import { useLoad } from "../../api";
import { count, inWords } from "../../format";
import type { Section, SectionProps } from "../../plugin";
import { useBodySchema } from "../../schema";
import { Loaded } from "../../ui/blocks";
import { Select, Text } from "../../ui/fields";
import { SchemaFields } from "../../ui/SchemaFields";
import { DRAFT_ROUTE, withEntry } from "../draft";

const PLAIN = ["greeting", "privacy_url", "language"];

export default {
  title: "Greeting and notices",
  order: 80,
  fields: [...PLAIN, "notices"],
  effect: "publish",
  summary: ({ notices }) =>
    Object.keys(notices).length ? `${count(Object.keys(notices).length, "notice")} reworded` : "",
  View,
} satisfies Section;

function View({ draft, change }: SectionProps) {
  const builtIn = useLoad("/api/notices");
  const [language, setLanguage] = useState(draft.language);
  const worded = [builtIn.data?.notices ?? {}, draft.notices].flatMap(Object.values);
  const used = [draft.language, ...worded.flatMap(Object.keys)];
  const languages = [...new Set(used)].filter((code) => /^[a-z]{2,3}$/.test(code));
  const names = new Intl.DisplayNames("en", { type: "language" });
  const reword = (key: string, text: string) => {
    const texts = withEntry(draft.notices[key] ?? {}, language, text || undefined);
    change({ notices: withEntry(draft.notices, key, Object.keys(texts).length ? texts : undefined) });
  };
  return (
    <>
      <SchemaFields schema={useBodySchema("put", DRAFT_ROUTE)} names={PLAIN} values={draft} onChange={change} />
      <Select
        label="Reword the notices in"
        hint="A notice is what a contact is told in place of a reply. An empty one keeps the built-in wording."
        options={languages.map((code) => [code, names.of(code) ?? code])}
        value={language}
        onChange={setLanguage}
      />
      <Loaded from={builtIn}>
        {({ notices }) =>
          Object.entries(notices).map(([key, texts]) => (
            <Text
              key={key}
              label={`Notice: ${inWords(key)}`}
              rows={2}
              maxLength={2000}
              placeholder={texts[language] ?? texts.en}
              value={draft.notices[key]?.[language] ?? ""}
              onChange={(text) => reword(key, text)}
            />
          ))
        }
      </Loaded>
    </>
  );
}
