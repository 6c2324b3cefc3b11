// Sends "count,millis,reading" 50 times a second, for grove-gsr.yaml.
// The count shows lost lines, and the board's own time removes USB's jitter.

const int PIN = A0;
const unsigned long PERIOD_MS = 20;
const int READINGS = 16;  // Averaged, against the converter's noise.

unsigned long due;
byte count;

void setup() {
  Serial.begin(115200);
  due = millis();
}

void loop() {
  if ((long)(millis() - due) < 0) return;
  long sum = 0;
  for (int i = 0; i < READINGS; i++) sum += analogRead(PIN);
  Serial.print(count++);
  Serial.print(',');
  Serial.print(due);
  Serial.print(',');
  Serial.println((float)sum / READINGS, 2);
  due += PERIOD_MS;
}
