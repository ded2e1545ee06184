import "../theme/theme.css";
