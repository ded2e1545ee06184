import type { Values } from "../schema";

export interface Preset {
  /** Also the name that is proposed for the profile. */
  value: string;
  title: string;
  values: Values;
  /** The provider's model for search by meaning. */
  embeddings?: string;
  advice?: string;
}

export const PRESETS: Preset[] = [
  {
    value: "openai",
    title: "OpenAI",
    values: {
      base_url: "https://api.openai.com/v1",
      model: "gpt-6-luna",
      inputs: ["image", "file"],
      protocol: "responses",
      output_limit_field: "max_completion_tokens",
    },
    embeddings: "text-embedding-3-small",
  },
  {
    value: "anthropic",
    title: "Anthropic",
    values: {
      base_url: "https://api.anthropic.com/v1",
      model: "claude-haiku-5-5",
      inputs: ["image", "file"],
      protocol: "messages",
    },
  },
  {
    value: "gemini",
    title: "Gemini",
    values: {
      base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
      model: "gemini-flash-latest",
      inputs: ["image", "audio"],
    },
    embeddings: "gemini-embedding-001",
  },
  {
    value: "openrouter",
    title: "OpenRouter",
    values: { base_url: "https://openrouter.ai/api/v1", model: "openrouter/auto" },
    embeddings: "openai/text-embedding-3-small",
  },
  {
    value: "mistral",
    title: "Mistral",
    values: {
      context_window: 128_000,
      base_url: "https://api.mistral.ai/v1",
      model: "mistral-small-latest",
      inputs: ["image"],
    },
    embeddings: "mistral-embed",
  },
  {
    value: "deepseek",
    title: "DeepSeek",
    values: { base_url: "https://api.deepseek.com", model: "deepseek-flash" },
  },
  {
    value: "ollama",
    title: "Ollama",
    values: { base_url: "http://localhost:11434/v1", model: "", context_window: 16_384 },
    advice:
      "Start Stellwerk with `STELLWERK_PRIVATE_HOSTS=localhost:11434`, and Ollama with `OLLAMA_CONTEXT_LENGTH=16384`, since its default window is small. `ollama list` names your models.",
  },
  {
    value: "custom",
    title: "Other",
    values: { base_url: "", model: "" },
    advice: "Any server that has OpenAI's Chat Completions API will do, such as vLLM or llama.cpp.",
  },
];
