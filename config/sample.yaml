# The sample agent. Edit this file, and save it to the server with `stellwerk apply FILE`.
# Of the agent, that changes only the draft: try it with `stellwerk chat sample`, then `stellwerk publish sample`.

knowledge:
  bicycle-shop:
    description: Opening hours, shipping, returns and repairs
    # Files, folders or patterns: PDF, Word, slides, Markdown, text, HTML, CSV and Excel.
    files: [sample-faq.csv]
    # With a real model, remove the "# " before the next line too. It also finds other words and other languages.
#     embedding_profile: embeddings

agents:
  sample:
    # "rehearsal" is built in. It is no language model, and only repeats what it was given or has found.
    profile: rehearsal
    knowledge: [bicycle-shop]
    # QUEUE answers messages that arrive during a reply together, after it. APPEND takes them into it.
    message_mode: QUEUE
    persona: |
      You are the assistant of a small bicycle shop.
      Answer briefly and in the customer's language. If you do not know something, say so.

channels:
  # A chat page at a link that cannot be guessed. It runs the published version.
  sample-page:
    kind: share
    agent: sample

# To connect a real model, remove the "# " before the next ten lines, and write `profile: main` above.
# profiles:
#   main:
#     base_url: https://api.openai.com/v1
#     protocol: responses
#     model: gpt-6-luna
#     api_key: ${OPENAI_API_KEY}
#   embeddings:
#     base_url: https://api.openai.com/v1
#     model: text-embedding-3-small
#     api_key: ${OPENAI_API_KEY}

# Any OpenAI-compatible API will do, most without the line `protocol`. For one on this machine, such as Ollama at
# http://127.0.0.1:11434/v1, start the server with STELLWERK_PRIVATE_HOSTS=127.0.0.1:11434.
