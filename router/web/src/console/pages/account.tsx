import { useState } from "preact/hooks";
import { Tokens } from "../account/Tokens";
import { api } from "../api";
import { NewPassword } from "../entrance/Join";
import { inWords } from "../format";
import { useMe } from "../me";
import type { Page } from "../plugin";
import { Card, Sheet } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";
import { toast } from "../ui/toast";

export default { path: "account", title: "Your account", right: "member", View } satisfies Page;

function View() {
  const me = useMe();
  const [name, setName] = useState(me.name);
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  const [changes, setChanges] = useState(0); // A new form, so that its emptied fields are not marked as wrong.
  const rename = async () => {
    await api.put("/api/me", { name });
    await me.reload();
    toast("Name saved.");
  };
  const changePassword = async () => {
    await api.put("/api/me/password", { current_password: current, password });
    toast("Password changed. Your other browsers are signed out.");
    setChanges(changes + 1);
    setCurrent("");
    setPassword("");
  };

  return (
    <Sheet title="Your account" lead={`${me.email} · ${inWords(me.role)}`}>
      <div class="cards halves">
        <Card title="Name">
          <Form submit="Save name" onSubmit={rename}>
            <Text
              label="Your name"
              hint="Your colleagues see it. Contacts do not."
              autocomplete="name"
              required
              maxLength={100}
              value={name}
              onChange={setName}
            />
          </Form>
        </Card>
        <Card title="Password">
          <Form key={changes} submit="Change password" onSubmit={changePassword}>
            <input hidden readOnly autocomplete="username" value={me.email ?? ""} />
            <Text
              label="Current password"
              type="password"
              autocomplete="current-password"
              required
              value={current}
              onChange={setCurrent}
            />
            <NewPassword label="New password" value={password} onChange={setPassword} />
          </Form>
        </Card>
      </div>
      <Tokens />
    </Sheet>
  );
}
