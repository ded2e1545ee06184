import { useState } from "preact/hooks";
import { signIn, useLoad } from "../api";
import { Fold, Note } from "../ui/blocks";
import { Form } from "../ui/Form";
import { Text } from "../ui/fields";

export function SignIn(props: { email?: string; onDone(): Promise<void> }) {
  const state = useLoad("/api/sign-in");
  const [email, setEmail] = useState(props.email ?? "");
  const [password, setPassword] = useState("");
  return (
    <>
      {state.data?.has_owner === false && (
        <Note>There is no owner yet. Open the one-time link that the server printed when it started.</Note>
      )}
      <Form submit="Sign in" onSubmit={() => signIn(email, password).then(props.onDone)}>
        <Text label="Email address" type="email" autocomplete="username" required value={email} onChange={setEmail} />
        <Text
          label="Password"
          type="password"
          autocomplete="current-password"
          required
          value={password}
          onChange={setPassword}
        />
      </Form>
      <Fold title="Forgot your password?">
        <p class="muted small">
          An owner can make you a reset link on the Team page. If you are the only owner, run{" "}
          <code>stellwerk reset-password</code> with your address on the server.
        </p>
      </Fold>
    </>
  );
}
