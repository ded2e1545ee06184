// Where a one-time link leads.

import { useEffect, useState } from "preact/hooks";
import type { Link } from "../../server";
import { api, explain } from "../api";
import { go } from "../route";
import { Note } from "../ui/blocks";
import { Form } from "../ui/Form";
import { type Labelled, Text } from "../ui/fields";
import { Entrance } from "./Entrance";

const TITLES = { first_owner: "Welcome to Stellwerk", invitation: "Join the team", reset: "Choose a new password" };

export function Join({ token, onDone }: { token: string; onDone(): Promise<void> }) {
  const [link, setLink] = useState<Link>();
  const [error, setError] = useState("");
  const [name, setName] = useState("");
  const [email, setEmail] = useState("");
  const [password, setPassword] = useState("");
  useEffect(() => {
    api.post("/api/join/check", { token }).then(setLink, (failure) => setError(explain(failure)));
  }, [token]);

  if (error) {
    return (
      <Entrance title="This link does not work">
        <Note tone="bad">{error}</Note>
        <a href="#/">Go to sign-in</a>
      </Entrance>
    );
  }
  if (!link) return null;
  const isNew = link.purpose !== "reset";
  const join = async () => {
    await api.post("/api/join", { token, password, name: name || null, email: email || null });
    await onDone();
    go(link.purpose === "first_owner" ? "/start" : "/", { replace: true });
  };
  const leads = {
    first_owner: "Create the owner's account. You can invite the rest of your team later.",
    invitation: `You are invited as ${link.role}.`,
    reset: "This signs you out everywhere and revokes your personal tokens.",
  };
  return (
    <Entrance title={TITLES[link.purpose]}>
      <p class="muted">{leads[link.purpose]}</p>
      <Form submit={isNew ? "Create account" : "Set password"} onSubmit={join}>
        {isNew && (
          <Text label="Your name" autocomplete="name" required maxLength={100} value={name} onChange={setName} />
        )}
        <Text
          label="Email address"
          type="email"
          autocomplete="username"
          required
          readOnly={link.email !== null}
          value={link.email ?? email}
          onChange={setEmail}
        />
        <NewPassword label="Password" value={password} onChange={setPassword} />
      </Form>
    </Entrance>
  );
}

export function NewPassword(field: Labelled<string>) {
  return (
    <Text
      {...field}
      type="password"
      autocomplete="new-password"
      required
      minLength={10}
      hint="At least 10 characters."
    />
  );
}
