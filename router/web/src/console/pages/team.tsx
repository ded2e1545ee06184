import { useState } from "preact/hooks";
import type { Account, NewLink } from "../../server";
import { api, LIST_SECONDS, useLoad } from "../api";
import { inWords } from "../format";
import { ROLES, type Role, useMe } from "../me";
import type { Page } from "../plugin";
import { Button } from "../ui/Button";
import { Badge, Item, Loaded, Note, Sheet, Time } from "../ui/blocks";
import { Copy } from "../ui/Copy";
import { Confirm, Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Choices, Text } from "../ui/fields";
import { ICONS } from "../ui/Icon";

type Link = NewLink & { title: string; email: string };

export default {
  path: "team",
  title: "Team",
  right: "own",
  menu: {
    group: "Organisation",
    order: 10,
    icon: "M12.5 8.5a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0zM3 20a6 5 0 0 1 12 0M16 5.2a3.5 3.5 0 0 1 0 6.6M18 15.5c2 .9 3 2.5 3 4.5",
  },
  View,
} satisfies Page;

function View() {
  const me = useMe();
  const team = useLoad("/api/accounts", LIST_SECONDS);
  const open = useLoad("/api/invitations", LIST_SECONDS);
  const [inviting, setInviting] = useState(false);
  const [changing, change] = useState<Account>();
  const [link, showLink] = useState<Link>();
  const reload = async () => void (await Promise.all([me.reload(), team.reload()]));
  const invite = async (email: string, role: Role) => {
    showLink({ ...(await api.post("/api/invitations", { email, role })), title: "Invitation link", email });
    setInviting(false);
    await open.reload();
  };
  const reset = async ({ id, email }: Account) =>
    showLink({ ...(await api.post<Link>(`/api/accounts/${id}/reset-link`)), title: "Password reset link", email });
  const add = (
    <Button kind="primary" icon={ICONS.plus} onClick={() => setInviting(true)}>
      Invite
    </Button>
  );
  return (
    <Sheet title="Team" lead="Who can sign in, and what they may do. Changes take effect at once." actions={add}>
      <Loaded from={team}>
        {({ accounts }) => (
          <ul class="list">
            {accounts.map((account) => (
              <Item
                key={account.id}
                title={
                  <>
                    {account.name}{" "}
                    <Badge tone={account.role === "owner" ? "accent" : undefined}>{inWords(account.role)}</Badge>
                  </>
                }
                lead={`${account.email}${account.id === me.id ? " · you" : ""}`}
                actions={
                  <>
                    <Button label={`Change role of ${account.name}`} onClick={() => change(account)}>
                      Change role
                    </Button>
                    <Button label={`Reset link for ${account.name}`} onClick={() => reset(account)}>
                      Reset link
                    </Button>
                    <Confirm
                      action="Remove"
                      subject={account.name}
                      onConfirm={() => api.delete(`/api/accounts/${account.id}`).then(reload)}
                    >
                      They are signed out at once. Their tokens and all that is theirs alone are deleted; the audit log
                      keeps their name.
                    </Confirm>
                  </>
                }
              />
            ))}
          </ul>
        )}
      </Loaded>
      {!!open.data?.invitations.length && <h2>Invited</h2>}
      <ul class="list">
        {open.data?.invitations.map(({ id, email, role, expires_at }) => (
          <Item
            key={id}
            title={
              <>
                {email} <Badge>{inWords(role)}</Badge>
              </>
            }
            lead={
              <>
                Expires <Time seconds={expires_at} />
              </>
            }
            actions={
              <>
                <Button label={`New link for ${email}`} onClick={() => invite(email, role)}>
                  New link
                </Button>
                <Confirm
                  action="Withdraw"
                  subject={`the invitation of ${email}`}
                  onConfirm={() => api.delete(`/api/invitations/${id}`).then(open.reload)}
                >
                  Its link stops working.
                </Confirm>
              </>
            }
          />
        ))}
      </ul>
      {inviting && <Invite invite={invite} close={() => setInviting(false)} />}
      {changing && <ChangeRole account={changing} reload={reload} close={() => change(undefined)} />}
      {link && (
        <Dialog title={link.title} once onClose={() => showLink(undefined)}>
          <Form submit="Done" onSubmit={() => showLink(undefined)}>
            <Note>
              Pass it on to {link.email} yourself. It works once, expires <Time seconds={link.expires_at} />, and is not
              shown again.
            </Note>
            <Copy label="Link" value={link.url} />
          </Form>
        </Dialog>
      )}
    </Sheet>
  );
}

function RoleChoice(field: { value: Role; onChange(role: Role): void }) {
  const choices = Object.entries(ROLES).map(([role, text]) => ({ value: role as Role, title: inWords(role), text }));
  return <Choices {...field} label="Role" choices={choices} />;
}

function Invite({ invite, close }: { invite(email: string, role: Role): unknown; close(): void }) {
  const [email, setEmail] = useState("");
  const [role, setRole] = useState<Role>("staff");
  return (
    <Dialog title="Invite someone" wide onClose={close}>
      <Form submit="Create link" onSubmit={() => invite(email, role)}>
        <Text
          label="Email address"
          type="email"
          hint="They sign in with it. Stellwerk sends no mail."
          required
          value={email}
          onChange={setEmail}
        />
        <RoleChoice value={role} onChange={setRole} />
      </Form>
    </Dialog>
  );
}

function ChangeRole({ account, reload, close }: { account: Account; reload(): Promise<void>; close(): void }) {
  const [role, setRole] = useState(account.role);
  return (
    <Dialog title={`The role of ${account.name}`} wide onClose={close}>
      <Form
        submit="Save"
        onSubmit={() => api.put(`/api/accounts/${account.id}/role`, { role }).then(reload).then(close)}
      >
        <RoleChoice value={role} onChange={setRole} />
      </Form>
    </Dialog>
  );
}
