import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import weka.classifiers.Classifier;
import weka.core.AdditionalMeasureProducer;
import weka.core.Instances;

/**
 * Runs the fits that benchmarks/weka.py lists in a file, one a line with tabs between the fields: ARFF file,
 * classifier, training rows, test rows. Prints for each: nanoseconds to fit and to predict, size, predictions.
 */
public class WekaFits {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final Map<String, Instances> TABLES = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        List<String> fits = Files.readAllLines(Path.of(arguments[0]));
        for (String fit : fits) {
            System.out.println(run(fit.split("\t", -1)));
        }
    }

    static String run(String[] fit) throws Exception {
        Instances training = rows(fit[0], fit[2]), test = rows(fit[0], fit[3]);
        Classifier model = (Classifier) Class.forName(fit[1]).getDeclaredConstructor().newInstance();
        int[] predicted = new int[test.numInstances()];
        long start = CLOCK.getCurrentThreadCpuTime();
        model.buildClassifier(training);
        long fitted = CLOCK.getCurrentThreadCpuTime();
        for (int i = 0; i < predicted.length; i++) {
            predicted[i] = (int) model.classifyInstance(test.instance(i));
        }
        long end = CLOCK.getCurrentThreadCpuTime();
        int size = model instanceof AdditionalMeasureProducer own ? (int) own.getMeasure("measureNumRules") : 0;
        StringJoiner line = new StringJoiner(" ").add((fitted - start) + " " + (end - fitted) + " " + size);
        for (int label : predicted) {
            line.add(Integer.toString(label));
        }
        return line.toString();
    }

    static Instances rows(String file, String numbers) throws Exception {
        if (!TABLES.containsKey(file)) {
            Instances table = new Instances(Files.newBufferedReader(Path.of(file)));
            table.setClassIndex(table.numAttributes() - 1);
            TABLES.put(file, table);
        }
        Instances table = TABLES.get(file), chosen = new Instances(table, 0);
        for (String number : numbers.isEmpty() ? new String[0] : numbers.split(" ")) {
            chosen.add(table.instance(Integer.parseInt(number)));
        }
        return chosen;
    }
}
